// The address alone decides what is shown, so that Back, a reload and a pasted link all agree with the pickers.
// It is #project=NAME&section=curves&metric=NAME, or a section's own id, such as #health-2.

const articles = [...document.querySelectorAll("article")];
const projectPicker = document.getElementById("project");
const links = new Map([...document.querySelectorAll("nav a")].map((link) => [link.hash.slice(1, -2), link]));
const showCurves = new Map();

function addressed() {
  const [, section, at] = location.hash.match(/^#([a-z]+)-(\d+)$/) ?? [];
  const asked = section
    ? { project: DATA.projects[at]?.name, section }
    : Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  // A link may come from an earlier report, and name what this one lacks.
  const project = DATA.projects.find((each) => each.name === asked.project) ?? DATA.projects[0];
  const metric = project.charts.find((chart) => chart.title === asked.metric)?.title;
  return { project: project.name, section: links.has(asked.section) && asked.section, metric };
}

function hashOf(place) {
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
}

function setAddress(place) {
  history.replaceState(null, "", hashOf(place));
  links.forEach((link, section) => { link.hash = hashOf({ ...place, section }); });
}

function start(project, article) {
  const part = (name) => article.querySelector(`div.${name}`);
  const onpick = (metric) => setAddress({ project: project.name, section: "curves", metric });
  showCurves.set(project, project.charts.length ? chartViewer(part("curves"), project, project.charts, true, onpick) : null);
  if (project.gaps.length) chartViewer(part("gaps"), project, project.gaps, false);
  if (project.rollouts.length) rolloutViewer(part("rollouts"), project.rollouts);
}

function follow() {
  const place = addressed(), at = DATA.projects.findIndex((each) => each.name === place.project);
  const project = DATA.projects[at];
  articles.forEach((article, each) => { article.hidden = each !== at; });
  if (projectPicker) projectPicker.selectedIndex = at;
  if (!showCurves.has(project)) start(project, articles[at]);
  showCurves.get(project)?.(place.metric);
  articles[at].querySelectorAll(".gaps .chart").forEach((chart) => Plotly.Plots.resize(chart));
  setAddress(place);
  if (place.section) document.getElementById(`${place.section}-${at}`).scrollIntoView();
  else scrollTo(0, 0);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", follow);
// A link to the address that is already shown changes nothing, so the browser would not go there.
links.forEach((link) => link.addEventListener("click", () => link.hash === location.hash && follow()));
projectPicker?.addEventListener("change", () => {
  location.hash = hashOf({ project: DATA.projects[projectPicker.selectedIndex].name });
});
follow();
