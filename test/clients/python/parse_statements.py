"""Reads a JSON list of statements from a file, and prints those that sqlglot cannot parse, with the reason."""

import json
import logging
import sys
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError


def fault_of(statement: str) -> str | None:
    try:
        trees = sqlglot.parse(statement, read="snowflake")
    except SqlglotError as error:
        return str(error)
    # What sqlglot does not know it keeps as text, unread.
    return "opaque" if any(tree is None or tree.find(exp.Command) for tree in trees) else None


def main() -> None:
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    statements: list[str] = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    faults = [{"statement": statement, "fault": fault} for statement in statements if (fault := fault_of(statement))]
    json.dump(faults, sys.stdout)


if __name__ == "__main__":
    main()
