"""Reads bodies with Python's json. readers.rs describes the lines."""

import base64
import json
import sys


def project(value, shape):
    if shape is True or not isinstance(value, dict):
        return value
    return {key: project(value.get(key), inner) for key, inner in shape.items() if inner}


for line in sys.stdin.buffer:
    shape, body = line.split(b"\t")
    try:
        message = json.loads(base64.b64decode(body))
    except (ValueError, RecursionError):
        print()
    else:
        print(json.dumps(project(message, json.loads(shape))))
