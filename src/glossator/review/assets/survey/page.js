// Shows one question at a time. The page has no data on which system wrote a candidate.

const [survey] = readDataBlocks("survey");
const aspects = Object.entries(survey.aspects);
/** For each question and aspect, each candidate's rating or null. */
let answers = survey.questions.map(({ candidates }) =>
  Object.fromEntries(aspects.map(([aspect]) => [aspect, candidates.map(() => null)])),
);
let rater;
let currentIndex = 0;
let isSaved = true;

const isComplete = (answer) => Object.values(answer).every((ratings) => ratings.every(Boolean));
const findFirstUnanswered = () => answers.findIndex((answer) => !isComplete(answer));
// The key includes the rater's name, so that raters who share a browser have separate ratings.
const getStorageKey = () => `comment-survey-${survey.survey}-${rater.toLowerCase()}`;

function accessStorage(action) {
  try {
    action(localStorage);
    ui.storageWarning.hidden = true;
  } catch {
    ui.storageWarning.hidden = false;
  }
}

function loadAnswers() {
  accessStorage((storage) => (answers = JSON.parse(storage.getItem(getStorageKey())) ?? answers));
}

function storeRating(aspect, candidate, rating) {
  answers[currentIndex][aspect][candidate] = rating;
  isSaved = false;
  accessStorage((storage) => storage.setItem(getStorageKey(), JSON.stringify(answers)));
  renderProgress();
}

function renderScale(candidate, [aspect, question]) {
  const choices = survey.scale.map((rating) => {
    const input = Object.assign(createElement("input", ""), {
      type: "radio",
      name: `${aspect}-${candidate}`,
      checked: answers[currentIndex][aspect][candidate] === rating,
    });
    input.addEventListener("change", () => storeRating(aspect, candidate, rating));
    return createElement("label", "", input, rating);
  });
  const prompt = createElement("span", "note", createElement("b", "", aspect), ` ${question}`);
  const row = createElement("div", "toolbar aspect", prompt, ...choices);
  return Object.assign(row, { role: "radiogroup", ariaLabel: aspect });
}

function renderCandidate(text, candidate) {
  const label = escapeInvisible(text) || "(no comment)";
  const scales = aspects.map((aspect) => renderScale(candidate, aspect));
  const card = createElement("div", "panel candidate", createElement("p", "", label), ...scales);
  return Object.assign(card, { role: "group", ariaLabel: label });
}

function renderProgress() {
  const isFinished = findFirstUnanswered() < 0;
  ui.progress.textContent = `${answers.filter(isComplete).length} of ${answers.length} answered`;
  ui.status.textContent = isFinished
    ? "All questions are answered. Save your ratings and send the file back."
    : "";
  ui.firstUnanswered.disabled = isFinished;
}

function showQuestion(index) {
  currentIndex = index;
  const { code, reference, candidates } = survey.questions[index];
  ui.questionNumber.textContent = `Question ${index + 1}`;
  ui.code.replaceChildren(renderListing(code));
  ui.code.scrollTop = (ui.code.querySelector(".described")?.offsetTop ?? 0) - 100;
  ui.reference.textContent = escapeInvisible(reference);
  ui.candidates.replaceChildren(...candidates.map(renderCandidate));
  ui.previous.disabled = index === 0;
  ui.next.disabled = index === answers.length - 1;
  renderProgress();
  ui.questionNumber.focus();
}

/** A question counts only when it is complete, so that all systems are rated on the same items. */
function saveRatings() {
  const completeAnswers = answers.map((answer) => (isComplete(answer) ? answer : null));
  const record = { format: survey.format, survey: survey.survey, rater, answers: completeAnswers };
  const name = `ratings-${rater.replace(/[^\p{L}\p{N}]+/gu, "-")}.json`;
  downloadFile(name, JSON.stringify(record), "application/json");
  isSaved = true;
  const answerCount = completeAnswers.filter(Boolean).length;
  ui.status.textContent = `Saved ${formatCount(answerCount, "answer")} as ${name}.`;
}

ui.welcome.addEventListener("submit", (event) => {
  event.preventDefault();
  rater = ui.rater.value.trim();
  loadAnswers();
  ui.welcome.hidden = true;
  ui.question.hidden = ui.save.hidden = false;
  showQuestion(Math.max(findFirstUnanswered(), 0));
});
ui.next.addEventListener("click", () => showQuestion(currentIndex + 1));
ui.previous.addEventListener("click", () => showQuestion(currentIndex - 1));
ui.firstUnanswered.addEventListener("click", () => showQuestion(findFirstUnanswered()));
ui.save.addEventListener("click", saveRatings);
// Another tab with the same page has stored a rating.
window.addEventListener("storage", ({ key }) => {
  if (!rater || key !== getStorageKey()) return;
  loadAnswers();
  showQuestion(currentIndex);
});
window.addEventListener("beforeunload", (event) => {
  if (!isSaved && !ui.storageWarning.hidden) event.preventDefault();
});

ui.progress.textContent = formatCount(answers.length, "question");
showPage();
ui.rater.focus();
