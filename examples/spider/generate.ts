// Writes sample/, a small data set in Spider's layout. Run it with `npx jiti generate.ts`.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Database from "libsql";

/** A database holds things, each with a kind and a number, and the parents that they belong to. */
type Domain = [db_id: string, thing: string, kind: string, kinds: string, number: string, parent: string];

const SPLITS: Record<string, Domain[]> = {
  train_spider: [
    ["books", "book", "genre", "crime poetry travel", "length", "author"],
    ["zoo", "animal", "diet", "meat fruit fish", "weight", "keeper"],
    ["school", "student", "subject", "art maths music", "age", "teacher"],
    ["port", "ship", "cargo", "coal grain steel", "speed", "captain"],
    ["cinema", "film", "language", "French Hindi Korean", "budget", "director"],
    ["league", "player", "position", "back centre wing", "height", "team"],
  ],
  dev: [
    ["garage", "car", "colour", "red blue green", "price", "owner"],
    ["nursery", "plant", "season", "spring summer winter", "width", "grower"],
  ],
};

const dir = fileURLToPath(new URL("sample", import.meta.url));

function writeDatabase([db_id, thing, kind, kinds, number, parent]: Domain): void {
  // The two small groups differ in size, so that counting the wrong one gives the wrong answer.
  const groupOf = (id: number) => (id <= 2 ? 0 : id <= 6 ? 1 : 2);
  const things = Array.from({ length: 12 }, (_, index) => index + 1).map(
    (id) => `(${id}, '${thing} ${id}', '${kinds.split(" ")[groupOf(id)]}', ${10 + ((id * 37) % 89)}, ${1 + (id % 3)})`,
  );
  mkdirSync(join(dir, "database", db_id), { recursive: true });
  const db = new Database(join(dir, "database", db_id, `${db_id}.sqlite`));
  db.exec(`
    PRAGMA page_size = 1024;
    CREATE TABLE ${parent} (id INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE ${thing} (id INTEGER PRIMARY KEY, name TEXT, ${kind} TEXT, ${number} INT, ${parent}_id INT REFERENCES ${parent});
    INSERT INTO ${parent} VALUES (1, '${parent} A'), (2, '${parent} B'), (3, '${parent} C');
    INSERT INTO ${thing} VALUES ${things};`);
  db.close();
}

function tasksOf([db_id, thing, kind, kinds, number, parent]: Domain) {
  const [names, count] = [`SELECT name FROM ${thing}`, `SELECT count(*) FROM ${thing}`];
  const joined = `SELECT T1.name FROM ${thing} AS T1 JOIN ${parent} AS T2 ON T1.${parent}_id = T2.id`;
  const pairs = [
    [`How many ${thing}s are there?`, count],
    [`Count the ${parent}s.`, `SELECT count(*) FROM ${parent}`],
    [`List the name and ${number} of every ${thing}.`, `SELECT name, ${number} FROM ${thing}`],
    [`What is the average ${number} of the ${thing}s?`, `SELECT avg(${number}) FROM ${thing}`],
    [`Give the lowest and highest ${number}.`, `SELECT min(${number}), max(${number}) FROM ${thing}`],
    [`Name the ${thing} with the greatest ${number}.`, `${names} ORDER BY ${number} DESC LIMIT 1`],
    [`Sort the names of the ${thing}s by ${number}, lowest first.`, `${names} ORDER BY ${number}`],
    [`Show each ${kind} with its number of ${thing}s.`, `SELECT ${kind}, count(*) FROM ${thing} GROUP BY ${kind}`],
    ...kinds.split(" ").flatMap((value, index) => [
      [`Name the ${thing}s whose ${kind} is ${value}.`, `${names} WHERE ${kind} = '${value}'`],
      [`How many ${thing}s have the ${kind} ${value}?`, `${count} WHERE ${kind} = '${value}'`],
      [
        `Name the ${thing}s with a ${number} above ${30 + 20 * index}.`,
        `${names} WHERE ${number} > ${30 + 20 * index}`,
      ],
      [`Name the ${thing}s of "${parent} ${"ABC"[index]}".`, `${joined} WHERE T2.name = '${parent} ${"ABC"[index]}'`],
    ]),
  ];
  return pairs.map(([question, query]) => ({ db_id, question, query }));
}

rmSync(dir, { recursive: true, force: true });
for (const [name, domains] of Object.entries(SPLITS)) {
  domains.forEach(writeDatabase);
  writeFileSync(join(dir, `${name}.json`), `${JSON.stringify(domains.flatMap(tasksOf), null, 2)}\n`);
}
