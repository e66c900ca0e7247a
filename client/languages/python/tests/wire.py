"""The schemas and vectors that every client shares."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

WIRE = Path(__file__).parents[2] / "wire"


def vectors(name, **having):
    every = json.loads((WIRE / f"vectors/{name}.json").read_bytes())
    chosen = [vector for vector in every if having.items() <= vector.items()]
    assert chosen
    return chosen


def for_each(name, **having):
    return pytest.mark.parametrize("vector", vectors(name, **having), ids=lambda vector: vector["name"])


def schema(name):
    return json.loads((WIRE / f"schemas/{name}.json").read_bytes())


def fits(name, value):
    return Draft202012Validator(schema(name)).is_valid(value)
