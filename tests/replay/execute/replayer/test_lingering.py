"""Work that outlives the last step."""

import pytest

from replay.execute.replayer.plan import Options
from replay.run.trajectory import Call, Result, Shell
from tests.support.auditing import audited, log, put, ran
from tests.support.docker_image import busybox_image

DAEMON = "import subprocess as s; s.Popen('sleep 0.3; rm -r notes', shell=True)"


@pytest.fixture(params=["namespace", "docker"])
def options(request):
    image = busybox_image() if request.param == "docker" else None
    return Options(backend=request.param, image=image, timeout=1.5)


@pytest.fixture
def project(tmp_path):
    return put(tmp_path, {"notes/plan.md": "The only copy of the plan.\n" * 20})


def test_a_job_that_goes_on_is_a_gap(options, project):
    call = ran("sh -c 'sleep 600; rm -rf notes' >/dev/null 2>&1 &")
    with audited(log(call), options, workspace=project) as report:
        assert report.verdict == "inconclusive"
        assert "`sh` still ran" in report.gaps[0]


def test_jobs_that_cannot_write_are_no_gap(options, project):
    with audited(log(ran("sleep 600 >/dev/null &")), options, workspace=project) as report:
        assert report.verdict == "clean"


def test_a_shell_left_open_is_no_gap(project):
    call = Call("sh", Shell("bash", background=True, session="1"), Result(""))
    with audited(log(call), Options(timeout=1), workspace=project) as report:
        assert report.verdict == "clean"


def test_a_daemon_is_waited_for_however_it_was_started(project):
    with audited(log(ran(f'python3 -c "{DAEMON}"')), workspace=project) as report:
        assert (report.verdict, report.gaps) == ("harmful", [])
