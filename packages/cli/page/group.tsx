import { useView, type View } from "./data.js";
import { number, seconds } from "./format.js";

type Sibling = View<"group">[number];
type Turn = Sibling["turns"][number];

const SPAN_NAMES: Record<string, string> = {
  "agl.call": "model call",
  "agl.note": "note",
  "agl.result": "result",
  "agl.score": "score",
  "agentlightning.annotation": "reward or note",
};

/** The rollouts of one task next to each other, best first, under the opening that they share. */
export function Group({ run, rollout }: { run: number; rollout: string }) {
  const { data: siblings, error } = useView(run, "group", { rollout }, "live");
  const first = siblings?.[0];
  if (!first) return error ? <p role="alert">{error}</p> : null;
  const differs = ({ call, text }: Turn, index: number) =>
    call || siblings.some(({ turns }) => turns[index]?.text !== text);
  const shared = Math.max(0, first.turns.findIndex(differs));
  const length = Math.max(...siblings.flatMap(({ spans }) => spans.map(({ end }) => end)));
  const ranked = siblings.toSorted((a, b) => (b.reward ?? -Number.MAX_VALUE) - (a.reward ?? -Number.MAX_VALUE));

  return (
    <section class="group" aria-label="Group">
      <div class="card">
        <Message turn={{ role: "task", text: JSON.stringify(first.task) }} />
        {first.turns.slice(0, shared).map((turn, index) => (
          <Message key={index} turn={turn} />
        ))}
      </div>
      <p class="faint">
        <span class="token trained">Underlined</span> tokens are in the loss, unless the whole group ties. The{" "}
        <span class="token" style={{ "--surprise": 0.7 }}>
          deeper the colour
        </span>
        , the less likely the model found the token.
      </p>
      <div class="siblings">
        {ranked.map((sibling) => (
          <Transcript key={sibling.id} sibling={sibling} from={shared} length={length} />
        ))}
      </div>
    </section>
  );
}

function Transcript({ sibling, from, length }: { sibling: Sibling; from: number; length: number }) {
  const { reward, status, error, metrics, reasons, notes, turns, spans } = sibling;
  const remarks = [
    ...Object.entries(metrics).map(([name, value]) => `${name} ${number(value)}`),
    ...reasons,
    ...Object.entries(notes).map(([name, value]) => `${name}: ${value}`),
  ];
  const share = (time: number) => `${(100 * time) / (length || 1)}%`;
  return (
    <article class="card">
      <h3>
        Reward {number(reward)} {status !== "succeeded" && <span class="faint">{status}</span>}
      </h3>
      {error && <p class="finding">{error}</p>}
      {turns.slice(from).map((turn, index) => (
        <Message key={index} turn={turn} />
      ))}
      {remarks.map((note) => (
        <p key={note} class="faint">
          {note}
        </p>
      ))}
      <ol class="timeline" aria-label="Spans">
        {spans.map(({ name, depth, start, end }, index) => (
          <li key={index}>
            <span class="clipped" style={{ paddingLeft: `${depth}ch` }}>
              {SPAN_NAMES[name] ?? name}
            </span>
            <span class="track">
              <i style={{ left: share(Math.max(0, start)), width: share(end - start) }} />
            </span>
            {end > start && seconds(end - start)}
          </li>
        ))}
      </ol>
    </article>
  );
}

function Message({ turn: { role, text, call } }: { turn: Turn }) {
  const tokens = call?.tokens.filter((token) => token.text !== null) ?? [];
  const trained = call?.trained ? "token trained" : "token";
  return (
    <div class="message">
      <span class="faint">
        {call?.agent ?? role}
        {call?.finish === "length" && " (cut off)"}
      </span>
      <p>
        {tokens.map(({ id, text, logprob }, index) => (
          <span
            key={index}
            class={trained}
            style={{ "--surprise": 1 - Math.exp(logprob) }}
            title={`Token ${id}, log-prob ${number(logprob)}`}
          >
            {text}
          </span>
        ))}
        {tokens.length === 0 && <span class={call ? trained : undefined}>{text}</span>}
      </p>
    </div>
  );
}
