// Keeps the shelf and the outbox in step with the server.
import { Kept } from "./kept.js";
import { Link } from "./link.js";
import { Outbox } from "./outbox.js";
import { LabellingScreen } from "./screen.js";
import { Shelf } from "./shelf.js";
import { Notices } from "./status.js";

const ENTRIES_AT_ONCE = 200;

export class Session {
  guidelines = "";
  problem = "";
  #returnSkipped = false;

  constructor(element, seat) {
    this.preferences = new Kept(seat, "preferences");
    this.formatted = this.preferences.get("formatted") ?? false;
    this.outbox = new Outbox(seat);
    this.shelf = new Shelf(this.outbox);
    this.link = new Link(
      () => this.#request(),
      () => {
        this.shelf.goOffline();
        this.screen.draw();
      },
    );
    this.notices = new Notices(element.querySelector("#notices"), seat);
    this.screen = new LabellingScreen(element, this, seat);
  }

  get away() {
    return this.link.away;
  }

  toggleFormat() {
    this.formatted = !this.formatted;
    this.preferences.put("formatted", this.formatted);
    this.link.soon();
  }

  returnSkipped() {
    if (this.shelf.row !== null || this.shelf.expectsMore || !this.shelf.counts.skipped) return;
    this.#returnSkipped = true;
    this.link.soon();
  }

  // The page arrives with a reply to no request, so that the first row needs no round trip. What an earlier visit left
  // in the outbox may change which row that is, and is sent first.
  start(reply) {
    this.shelf.rememberBehind(reply.recent ?? []);
    if (!reply.reply_to && !this.outbox.entries.length && !this.formatted) this.#take(reply);
    this.screen.draw();
    this.link.send();
  }

  receive(reply) {
    if (this.link.accept(reply)) this.#take(reply);
  }

  #request() {
    return {
      entries: this.outbox.gather().slice(0, ENTRIES_AT_ONCE),
      on_screen: this.shelf.row,
      want: [...new Set([...this.shelf.lacking, ...this.screen.drafts.keys().map(Number)])].slice(0, 100),
      have: [...this.shelf.cards.keys()],
      edition: this.shelf.edition,
      formatted: this.formatted,
      history: this.screen.dialogs.wantedHistory,
      return_skipped: this.#returnSkipped,
    };
  }

  #take(reply) {
    this.problem = reply.problem ?? "";
    if (this.problem) {
      this.notices.show("problem", this.problem);
      this.shelf.goOffline();
      this.screen.draw();
      return;
    }
    this.notices.dismiss("problem");
    for (const [key, message] of Object.entries(reply.refusals)) this.notices.keep(key, message);
    const asked = JSON.stringify([reply.guidelines, reply.questions]);
    const changed = this.shelf.progress !== null && asked !== JSON.stringify([this.guidelines, this.shelf.questions]);
    if (changed)
      this.notices.show("changed", "The tasks or their guidelines have just changed. G shows the guidelines.");
    ({ guidelines: this.guidelines, longest_text: this.longestText } = reply);
    if (!reply.progress.skipped) this.#returnSkipped = false;
    this.outbox.acknowledge(reply.received);
    this.shelf.take(reply);
    this.screen.draw(changed);
    if (reply.history) this.screen.dialogs.showHistory(reply.history);
    const cardsCame = Object.keys(reply.cards).length > 0;
    if (this.outbox.entries.length || (cardsCame && !this.shelf.isStocked)) this.link.soon();
  }
}
