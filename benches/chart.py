#!/usr/bin/env python3
"""Draw the output of `benches/compare --json` as an SVG chart, from standard input to output."""

import json
import sys
from html import escape

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 90, 150, 44, 26


def main() -> None:
    # A shape's two key orders share a bar, which shows the worse of them.
    worst: dict[str, tuple[float, str]] = {}
    for result in map(json.loads, sys.stdin):
        shape = result["shape"].split(".")[0]
        bar = (result["best_peer_ns"] / result["ours_ns"], result["best_peer"])
        worst[shape] = min(bar, worst.get(shape, bar))

    scale = (WIDTH - LEFT - RIGHT) / max(ratio for ratio, _ in worst.values())
    height = TOP + ROW * len(worst) + 24
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="13">'
    )
    print('<rect width="100%" height="100%" fill="white"/>')
    print(f'<text x="{LEFT}" y="24" font-weight="bold">Times as fast as the best peer</text>')
    for row, (shape, (ratio, peer)) in enumerate(worst.items()):
        y, length = TOP + ROW * row, ratio * scale
        print(f'<text x="{LEFT - 8}" y="{y + 14}" text-anchor="end">{escape(shape)}</text>')
        print(f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="18" fill="#3b6ea5"/>')
        label_x = LEFT + max(length, scale) + 6
        print(f'<text x="{label_x:.0f}" y="{y + 14}">{ratio:.2f} ({escape(peer)})</text>')
    par = LEFT + scale
    print(f'<path d="M{par:.0f} {TOP - 6}V{height - 22}" stroke="black" stroke-dasharray="3"/>')
    print(f'<text x="{par:.0f}" y="{height - 8}" text-anchor="middle">equal</text>')
    print("</svg>")


if __name__ == "__main__":
    main()
