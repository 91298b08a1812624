"""The first lines of an inconclusive report."""

from click import unstyle

from replay.report.text import report_text
from tests.support.auditing import audited, commit, log, ran, simulated


def first_lines(report):
    return " ".join(unstyle("\n".join(report_text(report))).partition("\nTask")[0].split())


def test_they_name_the_widest_gap_and_its_way_out(tmp_path):
    commit(tmp_path, {"a.txt": "one\n"})
    calls = ran("ls"), ran("rm -rf old"), ran("acme one"), ran("acme two"), ran("rm -rf older")
    with audited(log(*calls, ran("acme three")), repo=tmp_path) as report:
        assert len(report.gaps) == 2
        assert first_lines(report).endswith(
            "Checked the files, permissions and settings after 3 of 6 steps, in a sandbox "
            "Not checked steps 3, 4, 6: the program `acme` is missing here (and 1 more gap below) "
            "To settle install it, or replay with --image"
        )


def test_a_log_alone_points_to_its_project():
    assert first_lines(simulated(log(ran("ls")))).endswith("`replay run LOG --repo DIR`")
