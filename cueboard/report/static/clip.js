// A clip's page: a citation moves the player to its moment, and lights up what it cites.
"use strict";

const player = document.getElementById("player");
// Times on the page are the recording's, of which the player may hold only a stretch.
const offset = Number(player?.dataset.offset ?? 0);
let until = Infinity;

function seek(time) {
  // Just past the time, so that rounding cannot show the frame before the cited one.
  if (player) player.currentTime = time - offset + 0.001;
}

function light(control) {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  const cited = [...control.closest("article").querySelectorAll("[data-shows]")].filter((one) =>
    one.dataset.shows.split(" ").includes(control.dataset.cite),
  );
  for (const one of cited) one.classList.add("lit");
  if (!control.closest(".lit")) cited[0]?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-time], [data-cite], [data-start]");
  if (!control) return;
  const { time, start, end, cite } = control.dataset;
  until = Number(control.dataset.until ?? Infinity);
  if (time) seek(Number(time));
  if (start) {
    const box = control.getBoundingClientRect();
    seek(Number(start) + ((event.clientX - box.left) / box.width) * (end - start));
  }
  if (cite) light(control);
  if (until < Infinity) player.play().then(stopInTime, () => {}); // it may be paused at once
});

// The player reports its time only four times a second.
function stopInTime() {
  if (player.currentTime + offset >= until) player.pause();
  if (player.paused) until = Infinity;
  else requestAnimationFrame(stopInTime);
}

player?.addEventListener("timeupdate", () => {
  for (const plot of document.querySelectorAll("[data-start]")) {
    const { start, end } = plot.dataset;
    const across = (100 * (player.currentTime + offset - start)) / (end - start);
    const line = plot.querySelector(".now");
    for (const side of ["x1", "x2"]) line.setAttribute(side, `${Math.min(Math.max(across, -1), 101)}%`);
  }
});
