// Slurm's jobs: finding one, and whether the network hurt it.
import { heading, html, quiet, table } from "./dom.js";
import { kindName, linkTo, placeName } from "./events.js";
import { badge, counted, moment, toJob } from "./words.js";

const MOST_FOUND = 5;
const MOST_PLACES = 3;

/** @type {Record<string, string>} */
const DOUBTS = {
  possible: "The job's traffic may have passed here.",
  conceivable: "The job's traffic may have passed here under other routes.",
};

/** A bundle serves no jobs. @param {Status | undefined} status */
export const hasJobs = (status) =>
  Boolean(!status?.bundle && status?.collectors.some(({ collector }) => collector === "jobs"));

const searches = { latest: "", /** @type {Promise<unknown>} */ queue: Promise.resolve() };

/**
 * The agent refuses a crowd of searches, so they take turns, and an outdated search finds nothing.
 * @param {Ask} ask @param {string} text @returns {Promise<FoundJobs | undefined>}
 */
export function findJobs(ask, text) {
  const query = new URLSearchParams({ search: text.trim(), limit: String(MOST_FOUND) });
  const found = searches.queue.then(() =>
    text === searches.latest ? ask(`jobs?${query}`) : undefined,
  );
  searches.latest = text;
  searches.queue = found.catch(() => {});
  return found;
}

/** @param {string} time */
const when = (time) => moment(Date.parse(time));

/** @param {Job} job */
function titleOf({ id, task, user, name }) {
  const details = [user, name].filter(Boolean).join(", ");
  return `${task ?? id}${details && ` (${details})`}`;
}

/** Among the search's results. @param {Job} job */
export const jobItem = (job) =>
  html(
    "li",
    {},
    html(
      "a",
      { href: toJob(job.id) },
      `Job ${titleOf(job)}`,
      html(
        "small",
        { class: "quiet" },
        job.end ? `ended ${when(job.end)}` : `running since ${when(job.start)}`,
      ),
    ),
  );

/** @param {Explanation | undefined} explanation @returns {MapHighlight[]} */
export function jobHighlights(explanation) {
  if (!explanation) return [];
  const { adapters, links, findings } = explanation;
  const faults = findings
    .filter(({ severity, use }) => severity !== "info" && use !== "subnet")
    .flatMap(({ places }) => places.flatMap(({ guid, port }) => (guid ? { guid, port } : [])));
  /** @type {MapHighlight[]} */
  const highlights = [
    {
      tone: "first",
      label: "the job's hosts and links",
      sites: [...adapters, ...links.filter(({ use }) => use !== "possible")],
    },
    {
      tone: "second",
      label: "links that the job may use",
      sites: links.filter(({ use }) => use === "possible"),
    },
    { tone: "fault", label: "a fault during the job", sites: faults },
  ];
  return highlights.filter(({ sites }) => sites.length).map((one) => ({ ...one, dimsOthers: true }));
}

/** @param {JobFinding} finding */
function findingItem(finding) {
  const { severity, kind, time, earlier, ongoing, summary, places, use } = finding;
  const others = finding.shared_with ?? [];
  /** @param {Child[]} children */
  const note = (...children) => html("span", { class: "note" }, ...children);
  const listed = places.length > 1 ? places.slice(0, MOST_PLACES) : [];
  return html(
    "li",
    {},
    html("time", { class: "quiet", datetime: time }, when(time)),
    badge(severity, kindName(kind)),
    html(
      "p",
      {},
      linkTo(places.length === 1 ? places[0] : undefined, summary),
      earlier && quiet(" (began earlier)"),
      ongoing && quiet(" (ongoing)"),
      ...listed.map((place) => note(linkTo(place, placeName(place)))),
      quiet(
        places.length > MOST_PLACES && note("and more places"),
        Object.hasOwn(DOUBTS, use) && note(DOUBTS[use]),
        others.length > 0 &&
          note(
            "Shared with ",
            ...others.flatMap((job, at) => [
              at > 0 && ", ",
              html("a", { href: toJob(job.id) }, titleOf(job)),
            ]),
          ),
      ),
    ),
  );
}

/** @param {Explanation} explanation */
function facts({ job, hosts, unmatched }) {
  const rows = [
    ["Task", job.task],
    ["User", job.user],
    ["Name", job.name],
    ["Started", when(job.start)],
    [job.end_estimated ? "Ended by" : "Ended", job.end ? when(job.end) : "still running"],
    ["Hosts", hosts],
    ["Not on the fabric", unmatched],
  ];
  return html("div", { class: "job" }, table([], rows.filter(([, value]) => value)));
}

/** @param {Explanation} explanation */
function explained(explanation) {
  const { verdict, summary, findings, omitted, unknowns, notes } = explanation;
  return [
    html("p", {}, badge(verdict, verdict), ` ${summary}`),
    html("ul", { class: "events finding" }, ...findings.map(findingItem)),
    omitted > 0 && html("p", { class: "quiet" }, `and ${counted(omitted, "more finding")}`),
    ...unknowns.map((text) =>
      html("p", { class: "finding" }, badge("unknown", "Unknown:"), ` ${text}`),
    ),
    ...notes.map((text) => html("p", { class: "finding quiet" }, text)),
    facts(explanation),
  ];
}

/** @param {string} id @param {Answer<Explanation> | undefined} answer */
export const aboutJob = (id, answer) => [
  heading(`Job ${id}`, html("a", { href: "#", "aria-label": "Close the details" }, "Close")),
  !answer && quiet("Reading the journal…"),
  answer?.refusal && html("p", {}, badge("unknown", "No explanation:"), ` ${answer.refusal}`),
  ...(answer?.body ? explained(answer.body) : []),
];
