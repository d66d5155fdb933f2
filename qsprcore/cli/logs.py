"""Log lines on stderr, as plain text or as JSON."""

import json
import logging
import sys
from datetime import UTC, datetime

log = logging.getLogger("qsprcore")


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level = record.levelname.lower()
        return json.dumps({"time": time, "level": level, "message": record.getMessage()})


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno > logging.INFO else ""
        return prefix + record.getMessage()


def start_logging(as_json: bool) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines() if as_json else _Plain())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)


def tell_error(message: str) -> None:
    log.error("%s", message)
