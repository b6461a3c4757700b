"""Times the demonstration page's orbit in Chromium, beside the same C on one native thread."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

BUILD = Path(__file__).resolve().parents[2] / "build"
FRAMES, ROUNDS, TARGET = 12, 5, 4
JOBS = {"lit, 1 sample": (0, 1), "lit, 4 samples": (0, 4), "depth": (3, 1)}  # view and samples

ORBIT = """([frames, rounds, view, samples]) => {
  let minTime = Infinity, image;
  while (rounds-- > 0) {
    const start = performance.now();
    for (let frame = 0; frame < frames; frame++) {
      bary.aim_camera((360 * frame) / frames, 20, false);
      ({ image } = bary.draw_model(view, samples));
    }
    minTime = Math.min(minTime, (performance.now() - start) / frames);
  }
  return [minTime, image.data.reduce((sum, byte) => sum + byte, 0)];
}"""


def compare(page: Page, model: Path, name: str) -> None:
    job = [FRAMES, ROUNDS, *JOBS[name]]
    command = [str(argument) for argument in [BUILD / "bench/bench_orbit", model, *job]]
    native, native_sum, isa = subprocess.check_output(command, text=True).split()
    browser, browser_sum = page.evaluate(ORBIT, job)
    # Sines differ between C libraries, so the cameras may differ in their last bits.
    if abs(browser_sum - int(native_sum)) > 1e-5 * browser_sum:
        raise SystemExit(f"{name}: the images differ")
    ratio = browser / float(native)
    format_target = "met" if ratio <= TARGET else "MISSED"
    print(f"{name:16}{browser:9.2f}{float(native):9.2f} {isa:9}{ratio:5.2f}x  {format_target}")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        subprocess.run(
            [BUILD / "bench/bench", "--scenes", "70k", "--export", directory], check=True
        )
        model = Path(directory, "70k.ply")
        program = shutil.which(os.environ.get("BARY_BROWSER", "chromium"))
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto((BUILD / "demo.html").as_uri())
        page.wait_for_selector("#frame-time b")
        # As bytes, since a confined browser has a temporary directory of its own.
        page.set_input_files(
            "[name=file]", {"name": model.name, "mimeType": "", "buffer": model.read_bytes()}
        )
        page.wait_for_selector(f"#model-name:text('{model.name}')")
        print(f"An orbit of {page.inner_text('#model-size')} at 800x600, in ms a frame.")
        print(f"{'':16}{'browser':>9}{'native':>9}{'':10} ratio (target: at most {TARGET}x)")
        for name in JOBS:
            compare(page, model, name)


if __name__ == "__main__":
    main()
