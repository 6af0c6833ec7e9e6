// The parts that every view is built from.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Run } from "./data.js";
import { number } from "./format.js";
import { type Route, refine } from "./route.js";

const TYPING_MS = 200;

export interface Column<Row> {
  title: string;
  cell(row: Row): ComponentChildren;
  /** A `text` column takes the width that is left, and a line of its own on a narrow screen. */
  kind?: "number" | "text";
  /** Its name in the address, if the rows can be sorted by it. */
  sort?: string;
  hint?: string;
}

interface TableProps<Row> {
  label: string;
  columns: (Column<Row> | false)[];
  rows: Row[];
  /** The `sort` of a column, after a minus if the highest come first. */
  sort?: string;
  isCurrent?(row: Row): boolean;
}

export function Table<Row>({ label, rows, sort, isCurrent, ...props }: TableProps<Row>) {
  const columns = props.columns.filter((column) => column !== false);
  const orderOf = (name?: string) =>
    !name ? undefined : sort === name ? "ascending" : sort === `-${name}` ? "descending" : "none";
  return (
    <div class="card table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind, hint, sort: name }, index) => (
              <th key={index} scope="col" class={kind} title={hint} aria-sort={orderOf(name)}>
                {name ? (
                  <button type="button" onClick={() => refine({ sort: sort === `-${name}` ? name : `-${name}` })}>
                    {title}
                  </button>
                ) : (
                  title
                )}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index} aria-current={isCurrent?.(row) ? "true" : undefined}>
              {columns.map(({ title, kind, cell }, column) => (
                <td key={column} class={kind} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface FilterProps {
  name: keyof Route;
  route: Route;
  label: string;
}

/** A box for one part of the address. While it has the focus, only the reader changes its text. */
export function Field({ name, route, label, placeholder }: FilterProps & { placeholder: string }) {
  const [box, timer] = [useRef<HTMLInputElement>(null), useRef<number>(undefined)];
  useLayoutEffect(() => {
    if (box.current && box.current !== document.activeElement) box.current.value = route[name] ?? "";
  }, [route[name]]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);
  function onInput() {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => refine({ [name]: box.current?.value || undefined }), TYPING_MS);
  }
  const shared = { ref: box, "aria-label": label, placeholder, onInput };
  return name === "step" ? <input type="number" min={0} {...shared} /> : <input type="search" {...shared} />;
}

/** `options` are pairs of a value and its text. */
export function Select(props: { label: string; value: string; options: string[][]; onChange(value: string): void }) {
  return (
    <select
      aria-label={props.label}
      value={props.value}
      onChange={(event) => props.onChange(event.currentTarget.value)}
    >
      {props.options.map(([value, text = value]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** A menu for one part of the address. The option "" leaves that part out. */
export const Filter = ({ name, route, label, options }: FilterProps & { options: Record<string, string> }) => (
  <Select
    label={label}
    value={route[name] ?? ""}
    options={Object.entries(options)}
    onChange={(value) => refine({ [name]: value || undefined })}
  />
);

export function Pager({ page, pages }: { page: number; pages: number }) {
  const button = (text: string, to: number) => (
    <button type="button" disabled={to < 1 || to > pages} onClick={() => refine({ page: String(to) })}>
      {text}
    </button>
  );
  if (pages < 2) return null;
  return (
    <nav class="bar" aria-label="Pages">
      {button("Previous", page - 1)}
      <span class="faint">
        Page {number(page)} of {number(pages)}
      </span>
      {button("Next", page + 1)}
    </nav>
  );
}

/** Says that an answer covers only the newest rollouts, while the server reads the rest. */
export const Unread = ({ count }: { count: number }) =>
  count > 0 ? <output class="faint">Still reading {number(count)} older rollouts…</output> : null;

/** Messages are written for a terminal, with names in backticks. */
export const withCode = (text: string) =>
  text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));

export const Alert = ({ text }: { text?: string | null }) => (text ? <p role="alert">{withCode(text)}</p> : null);

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="card empty">{children}</p>;

export const Status = ({ status }: { status: string | null }) =>
  status ? <span class={`status ${status}`}>{status}</span> : null;

export function Progress({ run: { step, steps, kind } }: { run: Run }) {
  if (kind !== "training") return kind === "evaluation" ? <span class="faint">evaluation</span> : null;
  return (
    <span class="progress">
      {steps !== null && <progress max={steps} value={step} aria-label="Progress" />}
      {number(step)}
      {steps !== null && ` of ${number(steps)}`}
    </span>
  );
}

export const Dot = ({ colour }: { colour: string }) => <i class="dot" style={{ background: colour }} />;

/** Large figures in a row, each under its name. */
export const Figures = ({ label, items }: { label: string; items: [string, ComponentChildren][] }) => (
  <section class="card" aria-label={label}>
    <dl class="figures">
      {items.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  </section>
);

/** Names down the left, and their values beside them. */
export const Facts = ({
  facts,
  show = (text) => text,
}: {
  facts: [string, unknown][];
  show?(text: string): ComponentChildren;
}) => (
  <dl class="facts">
    {facts.map(([name, value], index) => (
      <div key={index}>
        <dt>{name}</dt>
        <dd>{show(typeof value === "string" ? value : JSON.stringify(value))}</dd>
      </div>
    ))}
  </dl>
);
