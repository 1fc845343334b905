"""The figures and the picture of docs/grain.md. Run with the system's Python, and a folder for what it writes."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "samples"))

from grains import Video, difference
from support import SAMPLES, ffmpeg, run

ENCODER = ["-c:v", "libaom-av1", "-crf", "24", "-cpu-used", "6"]
CROP = "select=eq(n\\,8),crop=150:100:130:10,scale=300:200:flags=neighbor"

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
video = Video("yuv420p", 360, 202)
city = video.read("-i", SAMPLES / "city.mkv")
panels = []
for kind, blurs in ("fine", (0, 0)), ("coarse", (0.8, 0.8)):
    noisy, plain, grainy = (folder / f"{kind}-{name}.mkv" for name in ("noisy", "plain", "grainy"))
    video.write(noisy, video.with_grain(city, blurs))
    ffmpeg("-i", noisy, *ENCODER, "-y", plain)
    grainy.unlink(missing_ok=True)
    run(sys.executable, SAMPLES / "denoise-av1", noisy, grainy, "--encoder=" + " ".join(ENCODER))

    clean = video.read("-i", noisy, "-vf", "quell")
    removed = video.figures(difference(video.read("-i", noisy), clean), clean)
    rebuilt = video.figures(video.rebuilt(grainy), clean)
    print(f"{kind}: {plain.stat().st_size} bytes with its noise, {grainy.stat().st_size} with a table")
    for wanted, found in zip(removed, rebuilt, strict=True):
        for name in wanted:
            print(f"  {name:10} removed {wanted[name]:5.2f}  rebuilt {found[name]:5.2f}")
    panels += ["-i", noisy, "-i", plain, "-export_side_data", "film_grain", "-i", grainy, "-i", grainy]

graph = "".join(f"[{index}]{CROP},format=rgb24,setpts=0[p{index}];" for index in range(8))
graph += "[p0][p1][p2][p3]hstack=4[a];[p4][p5][p6][p7]hstack=4[b];[a][b]vstack"
ffmpeg(*panels, "-filter_complex", graph, "-frames:v", 1, "-pred", "mixed", "-y", folder / "grain.png")
