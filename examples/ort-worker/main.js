const form = document.querySelector("form");
const button = form.querySelector("button");
const output = document.querySelector("output");
const scene = document.querySelector("canvas").getContext("2d", { willReadFrequently: true });
const worker = new Worker("worker.js", { type: "module" });

const nextMessage = () =>
  new Promise((heard) => worker.addEventListener("message", heard, { once: true }));

/** Stands for a camera. */
function capture() {
  const { width, height } = scene.canvas;
  scene.fillStyle = `hsl(${Math.random() * 360} 60% 80%)`;
  scene.fillRect(0, 0, width, height);
  scene.font = "64px sans-serif";
  scene.fillStyle = "#223";
  scene.fillText("☺", 8 + Math.random() * 24, 56 + Math.random() * 24);
  return scene.getImageData(0, 0, width, height);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  button.disabled = true;
  let hasMovedOn = false;
  const request = tailmark.request({
    // From the click, so that time spent waiting for the main thread counts too.
    since: event.timeStamp,
    // Called at the deadline, while the worker is still busy.
    onMiss() {
      hasMovedOn = true;
      output.value = "Too slow: this frame was skipped.";
    },
  });
  const frame = request.time("capture", capture);
  worker.postMessage({ requestId: request.id, frame, slow: form.slow.checked });
  const { score, error } = (await nextMessage()).data;
  if (error) {
    output.value = error;
    request.fail();
  } else {
    if (!hasMovedOn) request.time("draw", () => (output.value = `Score: ${score.toFixed(3)}`));
    request.end();
  }
  button.disabled = false;
});

capture();
const { error } = (await nextMessage()).data;
output.value = error ?? "Ready.";
button.disabled = Boolean(error);
