// The line to the server: one request at a time, repeated until it is answered.
import { randomKey } from "./kept.js";
import { isAnswering, isConnected } from "./page.js";

const GAP_MS = 250; // lets a burst of labels share a request
const PATIENCE_MS = 2500;
const LOST_MS = 30_000;
const HEARTBEAT_MS = 15_000; // renews the holds on rows, and brings news of tasks and rows
const IDLE_MS = 600_000; // after this long without a sign of life, held rows are left to lapse

export class Link {
  #name = randomKey();
  #sent = 0;
  #heard = 0;
  #sentAt = 0;
  #timer;
  #again = false;
  #unposted = false;
  activeAt = performance.now();
  away = false;

  // `compose` gives a request's body; `onSilence` is called each time one goes unanswered.
  constructor(compose, onSilence) {
    Object.assign(this, { compose, onSilence });
  }

  // Asks for an exchange as soon as the one under way is over.
  soon() {
    if (this.#sent > this.#heard) this.#again = true;
    else this.#after(this.#sentAt + GAP_MS - performance.now(), () => this.send());
  }

  send() {
    this.#again = false;
    this.#sentAt = performance.now();
    this.#sent += 1;
    this.#unposted = !isConnected();
    if (!this.#unposted) this.post({ ...this.compose(), id: `${this.#name}:${this.#sent}` });
    this.#await();
  }

  // The connection can drop with no request under way. Once it is back, Streamlit first has to draw the page again.
  follow() {
    if (!isConnected() && !this.away) {
      this.away = true;
      this.onSilence();
      this.send();
    } else if (this.#unposted && isConnected() && !isAnswering()) this.send();
  }

  // False for a reply that is old, or not to this tab: Streamlit repeats the last one whenever it redraws.
  accept(reply) {
    const [name, number] = reply.reply_to.split(":");
    if (name !== this.#name || Number(number) <= this.#heard) return false;
    this.#heard = Number(number);
    this.away = false;
    if (this.#heard < this.#sent) return true;
    if (reply.problem) this.#after(PATIENCE_MS, () => this.send());
    else if (this.#again) this.soon();
    else this.#beat();
    return true;
  }

  close() {
    clearTimeout(this.#timer);
  }

  // A slow server is not asked again, which would only add to its work, unless it seems to have lost the request.
  #await() {
    this.#after(PATIENCE_MS, () => {
      this.away = true;
      this.onSilence();
      if (isAnswering() && performance.now() - this.#sentAt < LOST_MS) this.#await();
      else this.send();
    });
  }

  #beat() {
    const present = () => !document.hidden && performance.now() - this.activeAt < IDLE_MS;
    this.#after(HEARTBEAT_MS, () => (present() ? this.send() : this.#beat()));
  }

  #after(delay, act) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(act, delay);
  }
}
