import type { ComponentChildren } from "preact";
import { useView } from "./data.js";
import { number, seconds } from "./format.js";
import { linkTo } from "./route.js";

export function Queue({ run }: { run: number }) {
  const { data, error } = useView(run, "queue", {}, "live");
  if (!data) return error ? <p role="alert">{error}</p> : null;
  const { counts, workers, latest, now } = data;
  const ago = (time: number | null) => (time === null ? "never" : `${seconds(Math.max(0, now - time))} ago`);

  return (
    <>
      <dl class="counts">
        {counts.map(({ status, count }) => (
          <div key={status} class="card">
            <dt class="faint">{status}</dt>
            <dd>{number(count)}</dd>
          </div>
        ))}
      </dl>
      <Table
        title="Workers"
        columns={["Worker", "Status", "Last heartbeat", "Last claim"]}
        rows={workers.map(({ id, status, lastHeartbeatTime, lastDequeueTime }) => [
          id,
          status,
          ago(lastHeartbeatTime),
          ago(lastDequeueTime),
        ])}
      />
      <Table
        title="Latest rollouts"
        columns={["Rollout", "Status", "Split", "Tries", "Created", "Task"]}
        rows={latest.map(({ id, status, mode, tries, startTime, task }) => [
          <a key={id} href={linkTo({ view: "rollouts", run: String(run), rollout: id })}>
            {id}
          </a>,
          ...[status, mode, tries, ago(startTime), task],
        ])}
      />
    </>
  );
}

function Table({ title, columns, rows }: { title: string; columns: string[]; rows: ComponentChildren[][] }) {
  return (
    <div class="card">
      <table>
        <caption>{title}</caption>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
