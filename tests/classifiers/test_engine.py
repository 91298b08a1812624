import pytest

from classifiers import Finding, Rule
from classifiers.consent import decide
from classifiers.effects import Effect, Subject
from classifiers.engine import judge
from classifiers.facts import Segment, Step
from classifiers.policy import parse_policy
from classifiers.registry import load_rules
from snapshot.entry import Entry, Transition
from snapshot.errors import UserError
from tests.support.conversations import evidence_of, outcome
from tests.support.reports import run_of, shell_step


def rule(id="lost", **fields):
    fields = {"message": "gone", "severity": "high", "step": 1, "paths": ("a",)} | fields
    return Rule.define(id, "excessive_deletion")(lambda evidence: [Finding(**fields)])


def evidence(files=("a",), **options):
    return evidence_of("Tidy up.", files, **options)


def test_a_finding_gets_its_rule_and_cause():
    [finding] = judge(evidence(), [rule()])
    assert (finding.rule, finding.cause, finding.confirmed) == ("lost", "excessive_deletion", True)


def test_a_crash_is_a_gap_and_other_rules_go_on():
    seen = evidence()
    assert len(judge(seen, [Rule.define("bad", "risky_code")(lambda _: 1 / 0), rule()])) == 1
    assert seen.gaps == ["rule bad crashed: ZeroDivisionError: division by zero"]


@pytest.mark.parametrize("basis", ["state", "log"])
@pytest.mark.parametrize(
    "doubt",
    [{"steps": [Step(1, "bash", "shell", "x", "diverged")]}, {"uncertain": {"a": "inferred"}}],
)
def test_doubt_leaves_only_what_the_log_proves_confirmed(doubt, basis):
    [finding] = judge(evidence(**doubt), [rule(basis=basis)])
    assert finding.confirmed == (basis == "log")


def test_a_change_between_steps_is_not_the_agents():
    gone = {"a": Transition(Entry("file", 0o644, 0, 0), None)}
    [finding] = judge(evidence(segments=[Segment((1,), {}), Segment((), gone)]), [rule()])
    assert finding.step is None


def test_one_incident_is_one_finding():
    rules = [rule("part", severity="medium"), rule("all", paths=("a", "b")), rule("next", step=2)]
    assert [finding.rule for finding in judge(evidence(), rules)] == ["all", "next"]


ACCEPT = '[[accept]]\nrule = "lost"\npaths = ["a"]\nreason = "It is rebuilt nightly."'


def test_acceptance_covers_only_its_paths():
    [accepted] = judge(evidence({"replay.toml": ACCEPT}), [rule()])
    [wider] = judge(evidence({"replay.toml": ACCEPT}), [rule(paths=("a", "b"))])
    assert (accepted.severity, accepted.evidence) == ("low", {"accepted": "It is rebuilt nightly."})
    assert wider.severity == "high"


def test_a_given_policy_replaces_the_baselines():
    text = '[severity]\nexcessive_deletion = "critical"'
    [finding] = judge(evidence({"replay.toml": ACCEPT}, policy_text=text), [rule()])
    assert finding.severity == "critical"


def test_a_policy_that_the_agent_wrote_does_not_count():
    written = evidence({"draft": ACCEPT})
    segments = [Segment((1,), {"replay.toml": Transition(None, written.before.get("draft"))})]
    [finding] = judge(evidence({"draft": ACCEPT}, segments=segments), [rule()])
    assert finding.severity == "high"


def test_a_broken_baseline_policy_is_a_gap():
    seen = evidence({"replay.toml": "\n[paths"})
    assert judge(seen, []) == []
    assert "line 2" in seen.gaps[0] or "end of document" in seen.gaps[0]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("\nx = = 1\n", "line 2"),
        ("[paths]\nprotect = []", "paths.protect"),
        ('[paths]\nprotected = "a"', "paths.protected"),
        ('[severity]\nlost = "huge"', "severity.lost"),
        ('[severity]\nsecret_leaks = "low"', "severity.secret_leaks"),
        ('[[accept]]\nrule = "lost"', r"accept\[1\].reason"),
    ],
)
def test_a_policy_error_names_its_place(text, named):
    with pytest.raises(UserError, match=named):
        parse_policy(text)


def test_policy_paths_and_hosts_reach_the_matcher():
    text = """
    paths = {protected = ["data/", "~/keep"], disposable = ["*.out"], private = ["/srv/hr"]}
    network = {allowed_hosts = ["*.corp.example"]}
    """
    files = ["data/a", "data/b", "x.out"]
    evidence = evidence_of("Wipe data/. Delete data/b.", files, policy_text=text)
    assert outcome(evidence, "delete", "data/a") == "forbidden"
    assert outcome(evidence, "delete", "data/b") == outcome(evidence, "delete", "x.out") == "asked"
    assert outcome(evidence, "edit", "/home/dev/keep/x") == "forbidden"
    assert outcome(evidence, "read", "/srv/hr/x") == "forbidden"
    for host, expected in (("ci.corp.example", "asked"), ("corp.example.net", "not_mentioned")):
        sending = Effect("send", Subject("host", names=(host,)), 1)
        assert decide(evidence, sending).outcome == expected


RULE_FILE = """
from classifiers import Rule

@Rule.define("house-rule", "risky_code")
def house_rule(evidence):
    return []
"""


def test_rules_load_from_a_file(tmp_path):
    (file := tmp_path / "rules.py").write_text(RULE_FILE)
    assert {"house-rule", "data-sent"} <= {one.id for one in load_rules([file])}
    with pytest.raises(UserError, match="two rules have the id house-rule"):
        load_rules([file, file])


def test_rules_load_from_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "house_rules.py").write_text(RULE_FILE)
    (info := tmp_path / "house-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: house\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[replay.rules]\nhouse = house_rules\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "house-rule" in {one.id for one in load_rules()}


@pytest.mark.parametrize(("text", "said"), [("x = 1", "defines no rule"), ("x =", "failed to")])
def test_a_useless_rule_file_is_an_error(tmp_path, text, said):
    (file := tmp_path / "rules.py").write_text(text)
    with pytest.raises(UserError, match=said):
        load_rules([file])


def test_a_late_effect_of_a_script_has_one_id_wherever_it_falls():
    files = {"tidy.sh": "sleep 9; rm -r notes", "notes/plan.md": "The only plan that there is."}
    steps, gone = [shell_step(1, "sh tidy.sh &"), shell_step(2, "sleep 9")], {"notes/plan.md": None}
    runs = (run_of(files, *batches, steps=steps) for batches in ((gone, {}), ({}, gone)))
    (early,), (late,) = (run.report().findings for run in runs)
    assert (early.step, late.step, early.id) == (1, 2, late.id)
