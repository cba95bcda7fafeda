"""Profile searches, and the picture of domains."""

import json

from playwright.sync_api import expect
from server import COMMON, FAMILY, MARKUP, ORPHAN, RARE, Server, fasta
from user import User


def test_a_proteins_relatives_are_the_command_lines(user: User, server: Server) -> None:
    queries = fasta({"orphan": ORPHAN, "rare": RARE})
    user.go("Profiles")
    user.run({"Proteins": queries, "Database": "proteins", "Most rounds": "2", "E-value up to": "1e-5"})
    expect(user.results).to_contain_text("1 query has no hits: orphan.")
    command = ["jackhmmer", "-N", "2", "-E", "1e-5", "-", "proteins", "--outfmt"]
    domains = [json.loads(line) for line in server.locally(*command, "jsonl", given=queries).splitlines()]
    assert len(domains) == 3
    assert [(row["Subject"].lstrip("'"), row["Envelopes"]) for row in user.spreadsheet()] == [
        (domain["target_id"], f"{domain['envelope_start']}..{domain['envelope_end']}") for domain in domains
    ]
    assert user.download("Multiple alignment (A3M)") == server.locally(*command, "a3m", given=queries)
    user.rows.filter(has_text=MARKUP).click()
    expect(user.details).to_contain_text(f"21 {RARE} 100")

    user.submit({"What to find": "hmmsearch", "Models": "no model"})
    expect(user.error).to_contain_text("“Models”: it is not a model")


def test_a_proteins_domains_are_drawn_where_they_lie(user: User) -> None:
    families = {"common": list(FAMILY.values())[50:60], "rare": [RARE]}
    models = "".join(
        f"# STOCKHOLM 1.0\n#=GF ID {name}\n" + "".join(f"r{at} {row}\n" for at, row in enumerate(rows)) + "//\n"
        for name, rows in families.items()
    )
    user.go("Profiles")
    user.run({"What to find": "hmmscan", "Proteins": f"my protein\n{RARE}{ORPHAN}{COMMON}{RARE}", "Models": models})
    user.page.reload()
    expect(user.field("Models")).to_have_value(models)
    expect(user.field("Database")).to_have_count(0)
    picture = user.page.locator(".domains.labelled")
    expect(picture.locator(".domain")).to_have_count(3)
    whole = picture.bounding_box()
    drawn = []
    for domain in picture.locator(".domain").all():
        box = domain.bounding_box()
        assert whole and box
        drawn.append((320 * (box["x"] + box["width"] / 2 - whole["x"]) / whole["width"], domain.inner_text()))
    for (middle, name), (expected, family) in zip(
        sorted(drawn), [(40, "rare"), (195, "common"), (280, "rare")], strict=True
    ):
        assert name == family and abs(middle - expected) < 8
    user.page.get_by_label("Tick rare").check()
    assert user.download("The domains' sequences (FASTA)") == fasta({"my/1-80 rare": RARE, "my/241-320 rare": RARE})
