"""Turns `micromamba search --json` into an explicit list of its Python 3.11 build."""

import json
import sys


def main() -> None:
    builds = json.load(sys.stdin)["result"]["pkgs"]
    build = next(b for b in builds if "py311" in b["build"])
    print(f"@EXPLICIT\n{build['url']}#{build['md5']}")


if __name__ == "__main__":
    main()
