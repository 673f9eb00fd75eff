#!/usr/bin/env python3
"""Rewrites charter's token prices from a local copy of LiteLLM's price file.

The file is `model_prices_and_context_window.json` in the repository BerriAI/litellm. A model that it
has dropped keeps its rows, since logs of that model still need a price.
"""

import argparse
import csv
import datetime
import json
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
Row = dict[str, str]

DATA = Path(__file__).resolve().parent.parent / "src/tables/data"
HEADER = """\
# List prices in US dollars per million tokens. A row with prompt_over reprices a whole call whose
# prompt is longer than that. Where a vendor has no cache price, those tokens cost what input does.
# The columns from fast to government are factors on all token prices; web_search is dollars a search.
# Written by scripts/refresh_prices.py.
# Figures: the price file of BerriAI/litellm {release}, read on {date}. MIT.
"""
COLUMNS = (
    "model prompt_over input cache_write cache_write_1h cache_read output "
    "fast priority flex ultrafast regional government web_search"
).split()

# A later provider's entry for a model replaces an earlier one's.
PROVIDERS = ["vertex_ai-language-models", "gemini", "openai", "anthropic"]
WANTED = re.compile(r"(claude|gemini|gpt)-[a-z0-9.-]+|o\d(-[a-z]+)?")
# Dated aliases, names that move from model to model, and models that no coding agent runs on.
UNWANTED = re.compile(
    r"-\d{4}|-latest|^gpt-(3\.5|4)(-|$)|audio|tts|search|robotics|computer-use|omni|gemma"
)


def number(value: Decimal | int | None) -> str:
    return "" if value is None else f"{Decimal(value).normalize():f}"


def ratio(other: Decimal | None, standard: Decimal) -> str:
    return number(round(other / standard, 4) if other else None)


def prices(entry: Entry, tier: str) -> Row:
    """`tier` ends the keys of the prices for long prompts."""
    fresh = entry["input_cost_per_token" + tier]
    write = entry.get("cache_creation_input_token_cost" + tier) or fresh
    per_token = {
        "input": fresh,
        "cache_write": write,
        "cache_write_1h": entry.get("cache_creation_input_token_cost_above_1hr" + tier) or write,
        "cache_read": entry.get("cache_read_input_token_cost" + tier) or fresh,
        "output": entry["output_cost_per_token" + tier],
    }
    return {column: number(price * 1_000_000) for column, price in per_token.items()}


def options(key: str, entry: Entry, table: dict[str, Entry]) -> Row:
    standard = entry["input_cost_per_token"]

    def on_bedrock(region: str) -> str:
        profile = re.compile(rf"{region}\.anthropic\.{re.escape(key)}(-\d{{8}})?(-v\d(:0)?)?")
        found = [table[name].get("input_cost_per_token") for name in table if profile.fullmatch(name)]
        return ratio(found[0] if found else None, standard)

    tiers = ["priority", "flex", "ultrafast"]
    search = entry.get("search_context_cost_per_query", {}).get("search_context_size_medium")
    return {tier: ratio(entry.get(f"input_cost_per_token_{tier}"), standard) for tier in tiers} | {
        "fast": number(entry.get("provider_specific_entry", {}).get("fast")),
        "regional": on_bedrock("us"),
        "government": on_bedrock("us-gov"),
        "web_search": number(search),
    }


def rows_by_model(table: dict[str, Entry]) -> dict[str, list[Row]]:
    models: dict[str, list[Row]] = {}
    for provider in PROVIDERS:
        for path, entry in table.items():
            key = path.split("/")[-1]
            if (
                entry.get("litellm_provider") != provider
                or entry.get("mode") not in ("chat", "responses")
                or not (entry.get("input_cost_per_token") and entry.get("output_cost_per_token"))
                or not WANTED.fullmatch(key)
                or UNWANTED.search(key)
            ):
                continue
            model = {"model": re.sub(r"(?<=-\d)-(?=\d\d?(-|$))", ".", key)}
            rows = [model | prices(entry, "") | options(key, entry, table)]
            for name in entry:
                if long := re.fullmatch(r"input_cost_per_token(_above_(\d+)k_tokens)", name):
                    rows.append(model | {"prompt_over": f"{long[2]}000"} | prices(entry, long[1]))
            models[model["model"]] = rows
    return models


def listed(path: Path) -> dict[str, list[Row]]:
    models: dict[str, list[Row]] = {}
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    for row in csv.DictReader(line for line in lines if not line.startswith("#")):
        models.setdefault(row["model"], []).append(row)
    return models


def filled(rows: list[Row]) -> list[list[str]]:
    return [[row.get(column, "") for column in COLUMNS] for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LiteLLM's price file")
    parser.add_argument("release", help="the release of LiteLLM that it is from")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the tables")
    args = parser.parse_args()

    fresh = rows_by_model(json.loads(args.file.read_bytes(), parse_float=Decimal))
    if not fresh:
        parser.error(f"{args.file} has no price of a known provider; is it LiteLLM's price file?")
    path = args.data / "token-prices.csv"
    old = listed(path)
    changed = [name for name in sorted(fresh) if filled(fresh[name]) != filled(old.get(name, []))]
    for name in changed:
        print("changed" if name in old else "added", name)
    if not changed:
        return

    now = datetime.datetime.now(datetime.timezone.utc)
    with path.open("w", encoding="utf-8", newline="") as out:
        out.write(HEADER.format(release=args.release, date=now.date()))
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(COLUMNS)
        for _, rows in sorted((old | fresh).items()):
            writer.writerows(filled(rows))
    # The version is the day, with a number after it from the day's second change on.
    version = args.data / "version.txt"
    day, _, count = (version.read_text().strip() if version.exists() else "").partition(".")
    again = f".{int(count or 1) + 1}" if day == str(now.date()) else ""
    version.write_text(f"{now.date()}{again}\n")


if __name__ == "__main__":
    main()
