import json


def rows(path):
    with open(path, encoding="utf-8") as file:
        for line, text in enumerate(file, 1):
            one = json.loads(text)
            yield {"line": line, "id": one["car"], "time_ms": one["t"], "x": one["p"][0], "y": one["p"][1]}
