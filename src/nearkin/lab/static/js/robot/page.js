// The robot lessons: joins the editor to the mat and the other instruments.
import { Chart } from "../chart.js";
import { data, find, findAll } from "../dom.js";
import { brief, countUntil } from "../numbers.js";
import { Output } from "../output.js";
import { call } from "../python.js";
import { Workbench } from "../workbench.js";
import { showDepth } from "./depth.js";
import * as mat from "./mat.js";
import { Player } from "./player.js";
import { Recorder } from "./recorder.js";
import { showVerdict } from "./tasks.js";

const NOISE = 1; // cm
const NO_RUN = { frames: [], lines: [], dots: [], bumps: [], prints: [], labels: [], files: {} };

const page = find("#page-robot");
const sceneMenu = find("#scene");
let lesson = null;
let run = NO_RUN;

const output = new Output(find(".output", page));
const chart = new Chart(find("#run-chart"), {
  title: "What the program plotted, against time",
  reveals: true,
  xText: (seconds) => `${brief(seconds)} s`,
  onPick: (time) => player.seek(time),
});
const recorder = new Recorder({
  scene: () => sceneMenu.value,
  onOpen: () => player.pause(),
  onClose: () => showMoment(player.time),
});
const workbench = new Workbench(find(".editor", page), {
  execute(source) {
    showVerdict(lesson, null);
    const noise = find("#noise").checked ? NOISE : 0;
    return call("robot_runs.run", {
      lesson,
      source,
      scene: sceneMenu.value,
      noise,
      files: recorder.files,
    });
  },
  show(result) {
    load(result);
    // After an error, go straight to the moment at which it happened.
    if (result.failure) return player.seek(Infinity);
    // On a phone the mat lies below the editor, and the run would play unseen.
    if (matchMedia("(width <= 700px)").matches)
      find(".mat", page).scrollIntoView({ block: "nearest" });
    player.play();
  },
  halt: () => player.pause(),
});
const player = new Player({
  onTime(time) {
    recorder.close();
    showMoment(time);
  },
  onPlaying: (playing) => (workbench.playing = playing),
  onEnd: () => showVerdict(lesson, run.verdict),
});

function load(result) {
  run = result;
  const seconds = run.frames.at(-1)?.time ?? 0;
  find("#run-chart").dataset.empty =
    run === NO_RUN
      ? "Press Run, and the chart draws itself here."
      : "Use plot(name, value) to draw a line here.";
  mat.load(data.scenes[sceneMenu.value], run);
  chart.load(run.lines, [0, seconds]);
  output.load(run.prints, run.files);
  player.load(run.frames);
}

function showMoment(time) {
  const index = countUntil(run.frames, time, (frame) => frame.time) - 1;
  const frame = run.frames[index] ?? data.scenes[sceneMenu.value].start;
  mat.showTrail(index, time);
  mat.showRobot(frame);
  showDepth(frame.grid);
  chart.moveCursor(time);
  output.showUntil(time);
}

sceneMenu.onchange = () => {
  workbench.stop();
  load(NO_RUN);
};

export function enter(wanted) {
  const name = Object.hasOwn(data.lessons, wanted)
    ? wanted
    : (lesson ?? Object.keys(data.lessons)[0]);
  if (name === lesson) return;
  lesson = name;
  for (const article of findAll("article", page)) article.hidden = article.dataset.lesson !== name;
  for (const link of findAll(".steps a", page))
    link.ariaCurrent = link.dataset.lesson === name ? "step" : null;
  sceneMenu.value = data.lessons[name].scene;
  workbench.open({ key: `program.${name}`, ...data.lessons[name] });
  load(NO_RUN);
}

export const leave = () => workbench.stop();
