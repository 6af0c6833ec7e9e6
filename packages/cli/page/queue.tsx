import { Alert, Figures, Status, Table } from "./controls.js";
import { type RunProps, useView, versionOfStore } from "./data.js";
import { duration, number } from "./format.js";
import { linkToRollout } from "./rollouts.js";

export function Queue({ run }: RunProps) {
  const { data, error } = useView("queue", { run: run.name }, versionOfStore(run));
  if (!data) return <Alert text={error} />;
  const { counts, workers, latest, now } = data;
  const ago = (time: number | null) => (time === null ? "never" : `${duration(Math.max(1, now - time))} ago`);

  return (
    <>
      <Figures label="Counts" items={Object.entries(counts).map(([status, count]) => [status, number(count)])} />
      {workers.length > 0 && (
        <Table
          label="Workers"
          rows={workers}
          columns={[
            { title: "Worker", kind: "text", cell: ({ id }) => <code class="clipped">{id}</code> },
            { title: "Status", cell: ({ status }) => <Status status={status} /> },
            { title: "Last heartbeat", kind: "number", cell: ({ lastHeartbeatTime }) => ago(lastHeartbeatTime) },
            { title: "Last claim", kind: "number", cell: ({ lastDequeueTime }) => ago(lastDequeueTime) },
          ]}
        />
      )}
      <Table
        label="Latest rollouts"
        rows={latest}
        columns={[
          {
            title: "Latest rollouts",
            kind: "text",
            cell: ({ id, task }) => (
              <a class="clipped whole-row" href={linkToRollout(run.name, id)}>
                {task}
              </a>
            ),
          },
          { title: "Status", cell: ({ status }) => <Status status={status} /> },
          { title: "Step", kind: "number", cell: ({ step }) => step },
          { title: "Split", cell: ({ split }) => <span class="faint">{split}</span> },
          { title: "Tries", kind: "number", cell: ({ tries }) => tries },
          { title: "Created", kind: "number", cell: ({ created }) => ago(created) },
        ]}
      />
    </>
  );
}
