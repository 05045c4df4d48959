"""Runs the code in the README and the docs, and follows their links."""

import re
import runpy
from pathlib import Path

import pytest

import minority_env as mg

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NOT_IN_THE_GALLERY = {"rl-coordination.png", "rl-frame.png", "tutorial-physics.png"}


def rl_claims(names):
    """Over 10 crowds, these means have standard errors of about 0.05."""
    for learner, score in ("ppo", 0.8), ("bandit", -0.1), ("contrarian", 0.8):
        assert names[learner].score.mean().item() == pytest.approx(score, abs=0.2)


def physics_claims(names):
    """The ratio to theory has a standard error of about 0.025."""
    waste = names["data"].waste.mean("run")
    assert names["ratio"].mean().item() == pytest.approx(1, abs=0.1)
    assert waste.sel(memory=2) > 0.25
    assert waste.idxmin().item() in (5, 6)


def training_claims(names):
    """Coin flipping wastes 0.25, with a standard error of 0.008 over 2,000 rounds."""
    assert names["self_played"].waste < 0.25 - 5 * 0.008
    assert max(names["by_ppo"].waste, names["by_loop"].waste) <= 0.0024  # the paper's best mix
    simulation, env = mg.Simulation(names["with_trend"], seed=0), names["extended"]
    env.seed(0)
    rows = env.reset()
    for actions in simulation.record(21).actions[:-1]:
        rows, *_ = env.step([*actions] * 2)
    assert rows[:11, -1:].tolist() == simulation.cohorts[0].hidden.tolist()


CLAIMS = {"rl": rl_claims, "training": training_claims, "physics": physics_claims}


def code_of(page):
    """The page's Python blocks, on the lines where they stand, so that errors point at them."""
    parts = re.split(r"(?ms)(?<=^```python\n)(.*?)(?=^```$)", page.read_text(encoding="utf-8"))
    return "".join(part if at % 2 else "\n" * part.count("\n") for at, part in enumerate(parts))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if code_of(page).strip()], ids=lambda page: page.name
)
def test_the_code_runs(page, tmp_path, monkeypatch):
    if "stable_baselines3" in code_of(page):
        pytest.importorskip("stable_baselines3")
    monkeypatch.chdir(tmp_path)
    script = tmp_path / f"{page.stem}.py"
    script.write_text(code_of(page), encoding="utf-8")
    names = runpy.run_path(str(script), run_name="__main__")
    if page.stem in CLAIMS:
        CLAIMS[page.stem](names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor and linked.name != "api.md":  # whose headings only the built site has
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_gallery_has_every_example_and_every_figure():
    gallery = (ROOT / "docs/gallery.md").read_text("utf-8")
    scripts = {
        f"examples.{path.parent.name}.{path.stem}"
        for path in ROOT.glob("examples/*/[!_]*.py")
        if 'if __name__ == "__main__"' in path.read_text("utf-8")
    } - {"examples.rl.yardsticks"}  # which draws nothing
    figures = {path.name for path in ROOT.glob("docs/images/*")}
    assert set(re.findall(r"python -m ([\w.]+)", gallery)) == scripts
    assert figures - set(re.findall(r"images/(.*)\)", gallery)) == NOT_IN_THE_GALLERY
    assert gallery.count("](images/") == len(scripts)


def test_the_sites_menu_has_every_page():
    menu = re.findall(r"(?m): (\S+\.md)$", (ROOT / "mkdocs.yml").read_text("utf-8"))
    assert {ROOT / "docs" / name for name in menu} == set(PAGES[1:])


def test_the_readme_has_the_test_command_that_ci_runs():
    (command,) = re.findall(r"(?m)^python3 .*pytest.*$", (ROOT / "README.md").read_text("utf-8"))
    assert command in (ROOT / ".ci/run").read_text()
