// Plays from a word or a button, shows a word's alternatives, and follows the sound in the transcript.

const audio = document.querySelector("audio");
const status = document.querySelector("#status");
const timedWords = [...document.querySelectorAll(".word[data-end]")];
const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

function play({ audio: source, start }) {
  if (!audio || start === undefined) return;
  if (source && source !== audio.getAttribute("src")) audio.src = source;
  audio.hidden = false;
  audio.currentTime = Number(start);
  audio.play().catch(() => {}); // A later click interrupts it, and the error event reports real failures.
}

function moveClass(name, word) {
  document.querySelector(`.word.${name}`)?.classList.remove(name);
  word?.classList.add(name);
}

function choice(tag, text, posterior) {
  const element = document.createElement(tag);
  element.textContent = `${text} ${Number(posterior).toFixed(2)}`;
  return element;
}

function choose(word) {
  moveClass("chosen", word);
  const others = JSON.parse(word.dataset.alternatives ?? "[]");
  status.replaceChildren(
    choice("b", word.textContent, word.dataset.posterior),
    others.length ? " or " : " has no alternatives",
    ...others.flatMap((each) => [choice("span", each.text, each.posterior), " "]),
  );
}

document.addEventListener("click", ({ target }) => {
  const source = target.closest(".word, .play");
  if (source?.matches(".word")) choose(source);
  if (source) play(source.dataset);
});

// A paragraph is one tab stop, so that the keyboard need not pass every word.
document.addEventListener("keydown", (event) => {
  if (!event.target.matches(".words") || event.altKey || event.ctrlKey || event.metaKey) return;
  const words = [...event.target.querySelectorAll(".word")];
  const at = words.findIndex((word) => word.matches(".chosen"));
  if (event.key in STEPS) {
    const word = words[at + STEPS[event.key]] ?? words[Math.max(at, 0)];
    choose(word);
    word.scrollIntoView({ block: "nearest" });
  } else if (event.key === "Enter") {
    play(words[Math.max(at, 0)].dataset);
  } else if (event.key === "Escape") {
    audio?.pause();
  } else {
    return;
  }
  event.preventDefault();
});

audio?.addEventListener("timeupdate", () => {
  const now = audio.currentTime;
  moveClass("sounding", timedWords.find(({ dataset }) => dataset.start <= now && now < dataset.end));
});

audio?.addEventListener("error", () => {
  status.textContent = "The sound file is missing, or this browser cannot play it.";
});

const here = document.querySelector("#here");
if (here) {
  choose(here);
  here.closest(".words").focus({ preventScroll: true });
  if (audio && here.dataset.start) audio.currentTime = Number(here.dataset.start);
}
