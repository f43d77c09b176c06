// Tells whom a vehicle hears, and why it does not hear the others. _hearing.py packs its data.
"use strict";
class Hearing {
  // `onReady` is called when a period has been unpacked, which the browser does in the background.
  constructor(data, unpack, onReady) {
    Object.assign(this, { data, unpack, onReady, unpacked: null, described: "" });
    const lost = data.tellsLosses ? "Too far or too weak" : "Lost, and this radio tells no cause";
    // Those with dashes get a line on the map.
    this.kinds = {
      heard: { words: "Heard", colour: "#009e73", dashes: [] },
      collision: { words: "Collision", colour: "#d55e00", dashes: [6, 3] },
      busy_receiving: { words: "It was busy receiving another", colour: "#cc79a7", dashes: [6, 3] },
      sending: { words: "It was sending itself", colour: "#e69f00", dashes: [6, 3] },
      too_weak: { words: lost, colour: "#56b4e9" },
      sent_nothing: { words: "Sent nothing to it", colour: "#1d2530" },
      no_radio: { words: "No radio", colour: "#505a66", mark: "○" },
    };
  }

  // The period nearest to this time, among those in which the vehicle was followed.
  periodOf(vehicle, time) {
    const gap = (period) => (time < period.from ? period.from - time : Math.max(0, time - period.to + 1e-6));
    return [...this.data.periods].sort((a, b) => gap(a) - gap(b)).find((period) => this.rowIn(period, vehicle) >= 0);
  }

  rowIn(period, vehicle) {
    period.columns ??= this.unpack(period.senders, Int32Array);
    period.rows ??= this.unpack(period.receivers, Uint32Array);
    return period.rows.indexOf(period.columns.indexOf(vehicle));
  }

  // Returns a Map from each other vehicle's number to one of `kinds`, or null if it is not known yet.
  of(vehicle, time) {
    const period = vehicle < 0 ? undefined : this.periodOf(vehicle, time);
    if (!period) return null;
    if (this.unpacked?.period !== period) this.inflate(period);
    if (!this.unpacked.outcomes) return null;
    const start = this.rowIn(period, vehicle) * period.columns.length;
    const found = new Map();
    period.columns.forEach((sender, column) => {
      const name = this.data.outcomes[this.unpacked.outcomes[start + column]];
      if (sender >= 0 && sender !== vehicle) found.set(sender, this.kinds[name]);
    });
    return found;
  }

  async inflate(period) {
    const own = (this.unpacked = { period });
    const stream = new Blob([this.unpack(period.outcomes, Uint8Array)]).stream();
    const bytes = await new Response(stream.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
    own.outcomes = new Uint8Array(bytes);
    this.onReady();
  }

  // Fills `target` with a list of ids for each outcome.
  describe(target, vehicle, time, withoutRadio) {
    const outcomes = this.of(vehicle, time);
    const period = vehicle < 0 ? undefined : this.periodOf(vehicle, time);
    const state = `${vehicle} ${period?.from} ${Boolean(outcomes)} ${withoutRadio.length}`;
    if (state === this.described || (period && !outcomes)) return;
    this.described = state;
    const opened = Array.from(target.querySelectorAll("details[open]"), (list) => list.dataset.outcome);
    const add = (parent, tag, text = "") => Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text });
    target.replaceChildren();
    if (vehicle < 0 || !this.data.periods.length) return;
    const id = this.data.ids[vehicle];
    if (!outcomes) {
      const why = withoutRadio.includes(vehicle) ? "has no radio, so it hears nobody" : "is in none of the periods that this page keeps";
      add(target, "p", `${id} ${why}.`);
      return;
    }
    add(target, "p", `Whom ${id} heard from ${period.from} to ${period.to} s, and why not the others:`);
    for (const number of withoutRadio) if (!outcomes.has(number)) outcomes.set(number, this.kinds.no_radio);
    for (const [name, kind] of Object.entries(this.kinds)) {
      const ids = [...outcomes].filter(([, own]) => own === kind).map(([number]) => this.data.ids[number]);
      if (!ids.length && name !== "heard") continue;
      const list = Object.assign(add(target, "details"), { open: opened.includes(name) });
      list.dataset.outcome = name;
      const summary = add(list, "summary");
      Object.assign(add(summary, "span", kind.mark ?? "●"), { className: "mark" }).style.color = kind.colour;
      summary.append(`${kind.words}: ${ids.length.toLocaleString("en")}`);
      add(list, "div", ids.sort(new Intl.Collator("en", { numeric: true }).compare).join(", "));
    }
  }
}
