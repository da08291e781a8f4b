"use strict";

// Drag or use the arrow keys to pan. Ctrl and the wheel, a pinch, the buttons, or + and - zoom.
function makeZoomable(figure) {
  const svg = figure.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  let x, y, scale;

  const place = () => (svg.style.transform = `translate(${x}px, ${y}px) scale(${scale})`);
  const pan = (dx, dy) => {
    x += dx;
    y += dy;
    place();
  };
  const fit = () => {
    // A very tall picture is fitted by its width, and starts at its top.
    scale = Math.min(1, figure.clientWidth / width, Math.max(0.6, (0.85 * innerHeight) / height));
    figure.style.height = `${Math.max(160, Math.min(height * scale, 0.85 * innerHeight))}px`;
    x = y = 0;
    place();
  };
  const zoom = (factor, atX = figure.clientWidth / 2, atY = figure.clientHeight / 2) => {
    const ratio = Math.min(8, Math.max(0.02, scale * factor)) / scale;
    scale *= ratio;
    pan((atX - x) * (1 - ratio), (atY - y) * (1 - ratio));
  };

  const menu = figure.appendChild(document.createElement("menu"));
  for (const [label, title, onclick] of [
    ["+", "Zoom in", () => zoom(1.4)],
    ["−", "Zoom out", () => zoom(1 / 1.4)],
    ["Fit", "Fit the picture", fit],
  ])
    menu.append(Object.assign(document.createElement("button"), { textContent: label, title, onclick }));

  figure.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const box = figure.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
  });
  figure.addEventListener("keydown", (event) => {
    const action = {
      ArrowLeft: () => pan(60, 0),
      ArrowRight: () => pan(-60, 0),
      ArrowUp: () => pan(0, 60),
      ArrowDown: () => pan(0, -60),
      "+": () => zoom(1.4),
      "-": () => zoom(1 / 1.4),
      0: fit,
    }[event.key];
    if (!action || event.ctrlKey || event.altKey) return;
    event.preventDefault();
    action();
  });

  let grip = null;
  let dragged = false;
  figure.addEventListener("dragstart", (event) => event.preventDefault());
  figure.addEventListener("pointerdown", (event) => {
    grip = event;
    dragged = false;
  });
  addEventListener("pointerup", () => (grip = null));
  addEventListener("pointermove", (event) => {
    if (!grip) return;
    const [dx, dy] = [event.clientX - grip.clientX, event.clientY - grip.clientY];
    if (!dragged && Math.hypot(dx, dy) < 4) return;
    dragged = true;
    grip = event;
    pan(dx, dy);
  });
  // The end of a drag must not follow the link that it happens to be on.
  figure.addEventListener("click", (event) => dragged && event.preventDefault());

  figure.classList.add("live");
  fit();
}

async function inflate(link) {
  const bytes = Uint8Array.from(atob(link.href.split(",")[1]), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  link.href = URL.createObjectURL(await new Response(stream).blob());
}

document.querySelectorAll("figure").forEach(makeZoomable);
document.querySelectorAll("a[data-deflated]").forEach(inflate);
