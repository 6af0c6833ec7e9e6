// One rollout at full width, under the others of its group.
import { useState } from "preact/hooks";
import { Alert, type Column, Facts, Status, Table } from "./controls.js";
import { type RunProps, useView, type View, versionOfStore } from "./data.js";
import { Failure } from "./errors.js";
import { counted, duration, number, SPLITS, signed } from "./format.js";
import { MessageText, TaskText } from "./pictures.js";
import { Advantage, describeDrop, linkToRollout, Reward } from "./rollouts.js";
import { linkTo } from "./route.js";

type Data = View<"rollout">;
type Turn = Data["turns"][number];
type Call = NonNullable<Turn["call"]>;

/** A message that is longer starts folded, unless the model wrote it. */
const LONG_MESSAGE = 800;
/** In an episode with more turns, all but the last few start folded. */
const [LONG_EPISODE, LAST_FEW] = [40, 6];

export function Rollout({ run, route }: RunProps) {
  const { data, error } = useView("rollout", { run: run.name, rollout: route.rollout }, versionOfStore(run));
  if (!data) return <Alert text={error} />;
  const { row, task, failure, siblings, tools, output, remarks, spans, trainedAt } = data;
  const { step, split } = row;
  const place = [step !== null && `Step ${step}`, split && SPLITS[split]].filter(Boolean).join(", ");
  const columns: (Column<Data["siblings"][number]> | false)[] = [
    { title: "Rollout", cell: ({ id, copy }) => <a href={linkToRollout(run.name, id)}>#{copy}</a> },
    { title: "Reward", kind: "number", cell: (sibling) => <Reward row={sibling} /> },
    split === "train" && { title: "Advantage", kind: "number", cell: (sibling) => <Advantage row={sibling} /> },
    { title: "Tokens", kind: "number", cell: ({ tokens }) => number(tokens) },
    {
      title: "Replies",
      kind: "text",
      cell: ({ replies, calls, error }) => (
        <div class="replies">
          {replies.map((turn, index) => (
            <Text key={index} run={run.name} turn={turn} />
          ))}
          {calls > replies.length && <span class="faint">and {counted(calls - replies.length, "more call")}</span>}
          {error && <span class="clipped bad">{error}</span>}
        </div>
      ),
    },
  ];

  return (
    <>
      <div class="bar">
        <h1>
          <a href={linkTo({ run: run.name, view: "rollouts", step: step?.toString(), split: split ?? undefined })}>
            {place || "Rollouts"}
          </a>
        </h1>
        <span>
          Reward <b>{number(row.reward)}</b>
        </span>
        <Status status={row.status} />
        {trainedAt !== null && trainedAt !== step && (
          <span class="faint">
            {row.dropped ? "dropped" : "used"} in step {trainedAt}
          </span>
        )}
        <code class="faint end clipped">{row.id}</code>
      </div>
      <section class="card" aria-label="Task">
        <Facts
          facts={
            task !== null && typeof task === "object" && !Array.isArray(task) ? Object.entries(task) : [["task", task]]
          }
          show={(text) => <TaskText run={run.name} text={text} />}
        />
      </section>
      {siblings.length > 1 && (
        <Table label="Group" columns={columns} rows={siblings} isCurrent={({ id }) => id === row.id} />
      )}
      {failure && (
        <section class="card" aria-label="Error">
          <p class="bad message">{failure.message}</p>
          <Failure failure={failure} />
        </section>
      )}
      <Transcript key={row.id} run={run.name} turns={data.turns} />
      {(output !== null || remarks.length > 0) && (
        <section class="card" aria-label="Result">
          <Facts facts={output === null ? remarks : [["output", output], ...remarks]} />
        </section>
      )}
      {tools.length > 0 && (
        <details class="card">
          <summary>Tools: {tools.map(({ name }) => name).join(", ")}</summary>
          <Facts
            facts={tools.map(({ name, description, parameters }) => [
              name,
              [description, JSON.stringify(parameters)].filter(Boolean).join("\n"),
            ])}
          />
        </details>
      )}
      {spans.length > 0 && <Timeline spans={spans} />}
    </>
  );
}

function Transcript({ run, turns }: { run: string; turns: Turn[] }) {
  const [all, setAll] = useState<boolean>();
  const [own, setOwn] = useState<Record<number, boolean>>({});
  const startsOpen = ({ call, text }: Turn, index: number) =>
    (turns.length <= LONG_EPISODE || index >= turns.length - LAST_FEW) && (!!call || text.length <= LONG_MESSAGE);
  const button = (text: string, isOpen: boolean) => (
    <button type="button" onClick={() => [setAll(isOpen), setOwn({})]}>
      {text}
    </button>
  );
  if (turns.length === 0) return null;
  return (
    <section class="card transcript" aria-label="Transcript">
      <div class="bar">
        <span class="faint">
          <span class="trained">Underlined</span> replies were trained on. The{" "}
          <span class="token" style={{ "--surprise": 0.7 }}>
            deeper the colour
          </span>
          , the less likely the token.
        </span>
        <span class="bar end">
          {button("Fold all", false)}
          {button("Unfold all", true)}
        </span>
      </div>
      {turns.map((turn, index) => {
        const isOpen = own[index] ?? all ?? startsOpen(turn, index);
        const { role, call, text } = turn;
        return (
          <article key={index} class={call ? "turn own" : "turn"}>
            <button type="button" aria-expanded={isOpen} onClick={() => setOwn({ ...own, [index]: !isOpen })}>
              {call?.agent ?? role}
            </button>
            <div>
              {isOpen ? <Text run={run} turn={turn} /> : <p class="message clipped faint">{text.slice(0, 300)}</p>}
              {isOpen &&
                call?.toolCalls.map(({ name, arguments: given }, index) => (
                  <p key={index} class="message call">
                    → <b>{name}</b>({given})
                  </p>
                ))}
            </div>
            {call && <span class="faint note">{describeCall(call)}</span>}
          </article>
        );
      })}
    </section>
  );
}

function describeCall({ tokens, finish, trained, advantage, dropped }: Call): string {
  return [
    tokens.length > 0 && counted(tokens.length, "token"),
    { length: "cut off", error: "failed", abandoned: "abandoned" }[finish],
    trained && `advantage ${signed(advantage)}`,
    dropped && `not trained: ${describeDrop(dropped)}`,
    trained === null && "no record of training",
  ]
    .filter(Boolean)
    .join(" · ");
}

/** A message, token by token if the policy recorded each one's text. */
function Text({ run, turn: { text, images, call } }: { run: string; turn: Turn }) {
  const pieces = piecesOf(call?.tokens ?? []);
  return (
    <p class="message">
      {pieces.map(({ ids, text, logprob }, index) => (
        <span
          key={index}
          class={call?.trained ? "token trained" : "token"}
          style={{ "--surprise": 1 - Math.exp(logprob) }}
          title={`${ids.length > 1 ? "Tokens" : "Token"} ${ids.join(", ")}: log-prob ${number(logprob)}`}
        >
          {text}
        </span>
      ))}
      {pieces.length === 0 && (
        <span class={call?.trained ? "trained" : undefined}>
          <MessageText run={run} text={text} images={images} />
        </span>
      )}
    </p>
  );
}

/** A token that ends inside a character has no text, so it is shown as one piece with those that complete it. */
function piecesOf(tokens: Call["tokens"]) {
  const pieces: { ids: number[]; text: string; logprob: number }[] = [];
  for (const { id, text, logprob } of tokens) {
    if (text === null) return [];
    const open = pieces.at(-1)?.text === "" ? pieces.pop() : undefined;
    pieces.push({ ids: [...(open?.ids ?? []), id], text, logprob: logprob + (open?.logprob ?? 0) });
  }
  // A reply may be cut off inside a character.
  return pieces.map((piece) => ({ ...piece, text: piece.text || "\uFFFD" }));
}

function Timeline({ spans }: Pick<Data, "spans">) {
  const length = spans.reduce((latest, { end }) => Math.max(latest, end), 0);
  const share = (time: number) => `${(100 * time) / (length || 1)}%`;
  return (
    <details class="card">
      <summary>Timeline: {duration(length)}</summary>
      <ol class="timeline" aria-label="Spans">
        {spans.map(({ name, depth, start, end }, index) => (
          <li key={index}>
            <span class="clipped" style={{ paddingLeft: `${depth}ch` }}>
              {name}
            </span>
            <span class="track">
              <i style={{ left: share(Math.max(0, start)), width: share(end - start) }} />
            </span>
            {end > start && duration(end - start)}
          </li>
        ))}
      </ol>
    </details>
  );
}
