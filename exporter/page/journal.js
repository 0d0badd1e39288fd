// Reads the journal, newest first, and keeps what has been read fresh.

/** A slow query is repeated less often, so that an open page stays a small part of the load. */
const REST_FOR_EACH_MS = 20;
const MOST_RESOLVED = 200;

/** @param {Ask} ask @param {string[][]} parameters @returns {Promise<EventPage>} */
export const askEvents = (ask, parameters) => ask(`events?${new URLSearchParams(parameters)}`);

/**
 * @param {Ask} ask @param {string[][]} parameters @param {number} pages
 * @returns {Promise<EventPage>} The pages as one.
 */
export async function readPages(ask, parameters, pages) {
  const newest = [...parameters, ["order", "newest"]];
  let read = await askEvents(ask, newest);
  for (let page = 1; page < pages && read.next !== null; page++) {
    const older = await askEvents(ask, [...newest, ["after", String(read.next)]]);
    read = { ...older, events: [...read.events, ...older.events] };
  }
  return read;
}

/** @param {Site} site */
export const targetOf = ({ guid, device, port }) => `${guid ?? device}${port ? `:${port}` : ""}`;

/**
 * The journal knows former names and this host's devices. The search knows parts of names, LIDs and
 * the GUIDs of ports. So the search decides only when the journal does not know the text.
 * @param {Ask} ask @param {string} text @param {boolean} hasFabric
 * @returns {Promise<{targets: string[], sites: Site[], remark?: string}>}
 */
export async function resolveTargets(ask, text, hasFabric) {
  if (!text) return { targets: [], sites: [] };
  const target = text.replace(/ port /i, ":");
  /** @type {[EventPage, Findings]} */
  const [{ unmatched }, { total, found }] = await Promise.all([
    // No event is that old, so only the target is looked up.
    askEvents(ask, Object.entries({ target, until: new Date(1000).toISOString() })),
    hasFabric ? ask(`search?text=${encodeURIComponent(text)}`) : { total: 0, found: [] },
  ]);
  if (!unmatched.length) return { targets: [target], sites: found };
  if (total && total <= MOST_RESOLVED) return { targets: found.map(targetOf), sites: found };
  const remark = total
    ? `No event names “${text}”. A part of a name may stand for at most ${MOST_RESOLVED} nodes ` +
      "or ports, so use a pattern such as leaf* for more."
    : `No event names “${text}”.`;
  return { targets: [target], sites: [], remark };
}

/** @template {{events: JournalEvent[], next: number | null}} Reading */
export class Feed {
  /** @type {Reading | undefined} */ reading;
  /** @type {Error | undefined} */ failure;
  /** How many places each unfolded event shows, by the event's ID. @type {Map<number, number>} */
  unfolded = new Map();
  #pages = 1;
  #readings = 0;
  #dueAt = 0;

  /**
   * @param {(pages: number) => Promise<Reading>} read
   * @param {number} step How many events are listed at first, and added on demand.
   * @param {() => void} draw
   */
  constructor(read, step, draw) {
    this.read = read;
    this.step = step;
    this.listed = step;
    this.draw = draw;
  }

  async refresh() {
    if (performance.now() >= this.#dueAt) await this.#load();
  }

  async listOlder() {
    this.listed += this.step;
    this.draw();
    if (!this.reading?.next || this.listed <= this.reading.events.length) return;
    this.#pages++;
    await this.#load();
  }

  async #load() {
    const [number, began] = [++this.#readings, performance.now()];
    this.#dueAt = Infinity;
    const outcome = await this.read(this.#pages).then(
      (reading) => ({ reading, failure: undefined }),
      (failure) => ({ failure }),
    );
    if (number !== this.#readings) return;
    Object.assign(this, outcome);
    const ended = performance.now();
    this.#dueAt = ended + (this.failure ? 0 : (ended - began) * REST_FOR_EACH_MS);
    this.draw();
  }
}
