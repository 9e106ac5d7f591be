"""The sample variant: one domain file and one schema, with no Python."""

import pytest
import yaml

from kit import PROJECT, WHY

CAMPAIGN = PROJECT / "examples/campaign"
QUEST = "# Die Mühle\nStand: {}\nAuftraggeber: die Müllerin\n## Belohnung\n30 Gulden\n## Ausgang\n{}\n"
HERO = "# Ragna\n## Gespielt von\nJo\n## Ausrüstung\n## WEISS\n- Der Brunnen ist trocken\n## Weiß nicht\n"
RECAP = "# Erster Abend\n## Was geschah\nNebel.\n## Beute\n"


@pytest.fixture(scope="module")
def campaign(scaffold):
    variant = yaml.safe_load((CAMPAIGN / "domain.yml").read_text("utf-8"))
    return scaffold(variant=variant, schemas=[CAMPAIGN / "quest.json"])


@pytest.fixture
def table(campaign, tmp_path):
    return campaign.copy(tmp_path / "table")


def test_it_makes_a_sound_book_of_its_own(campaign):
    assert campaign.strict_findings() == []
    assert yaml.safe_load(campaign.read(".threadbook/domain.yml")) == yaml.safe_load(
        (CAMPAIGN / "domain.yml").read_bytes()
    )
    assert "Given by: unknown" in campaign.read("threads/quests/README.md")
    assert campaign.read("house-rules.md").startswith("# House rules")
    assert "game master" in campaign.read("identity.md")
    for line in (
        "Never decide what a hero says",
        "under 3,072 bytes",
        "- cartographer: `places/`",
        "Agent: NAME",
    ):
        assert line in campaign.read("rules.md")


@pytest.mark.parametrize(
    ("path", "text", "says"),
    [
        ("threads/quests/a.md", QUEST.format("angenommen", ""), []),
        ("threads/quests/a.md", QUEST.format("Erledigt", "Der Geist ist fort."), []),
        ("threads/quests/a.md", QUEST.format("Erledigt", ""), ['error: the section "Outcome" is empty']),
        (
            "threads/quests/a.md",
            "# Mill\nStatus: offered\n## Reward\n",
            ['error: this quest has no "Given by"'],
        ),
        ("threads/quests/a.md", "# Mill\nPatron: Ute\n## Reward\n", ['error: this quest has no "Status"']),
        ("people/heroes/a.md", HERO, []),
        (
            "people/heroes/a.md",
            HERO.replace("Gespielt von", "Notiz"),
            ['error: this hero has no "Player" section'],
        ),
        ("people/ute.md", "# Ute\n## Weiß\n", ['error: this person has no "Doesn\'t Know" section']),
        ("entries/recaps/a.md", RECAP, []),
        ("entries/recaps/a.md", RECAP.replace("## Beute", ""), ['warning: this recap has no "Loot" section']),
    ],
)
def test_its_records_get_their_verdicts(campaign, judge, path, text, says):
    assert judge(campaign.opened(), path, text) == says


def rules_broken(book):
    return sorted(finding.partition(":")[0] for finding in book.strict_findings())


def test_its_limits_hold(table):
    table.append({"state.md": "\nRegen. " * 300})
    table.write({"people/heroes/ragna.md": HERO + "\nRegen. " * 600})
    assert 2048 < len(table.read("state.md")) < 3072
    assert [it for it in rules_broken(table) if it.startswith("size")] == [
        "size-bytes people/heroes/ragna.md"
    ]


def test_its_owners_hold(table):
    table.write({"places/mill.md": "# The mill\n"})
    table.commit("Map the mill" + WHY + "\n\nAgent: cartographer")
    assert rules_broken(table) == []
    table.write({"places/ford.md": "# The ford\n"})
    table.commit("Map the ford" + WHY + "\n\nAgent: chronicler")
    assert [it.split()[0] for it in rules_broken(table)] == ["commit-scope"]


def test_its_kinds_inherit_the_rules_of_those_they_are_like(table):
    table.write({"entries/recaps/one.md": RECAP})
    table.commit("Recap the first evening" + WHY)
    table.write(
        {
            "entries/recaps/one.md": RECAP.replace("Nebel", "Sonne"),
            "people/heroes/ragna.md": HERO + "- Der Brunnen ist trocken\n",
            "threads/quests/open.md": QUEST.format("angenommen", ""),
            "threads/quests/over.md": QUEST.format("erledigt", "Fort.").replace("Mühle", "Furt"),
        }
    )
    broken = rules_broken(table)
    assert "history-rewritten entries/recaps/one.md" in broken
    assert "knowledge-conflict people/heroes/ragna.md" in broken
    assert len([it for it in broken if it.startswith("thread-unindexed")]) == 1


def test_init_takes_the_file_and_brings_its_schema(repo):
    repo.threadbook("init", "--domain", CAMPAIGN / "domain.yml", "--defaults")
    assert repo.findings("--strict") == []
    for name in ("domain.yml", "quest.json"):
        assert (repo.path / ".threadbook" / name).read_bytes() == (CAMPAIGN / name).read_bytes()
    repo.write({"threads/quests/mill.md": QUEST.format("erledigt", "")})
    assert repo.errors() == ["schema-invalid threads/quests/mill.md"]
