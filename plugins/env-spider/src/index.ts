export { findDatabase, findQuestions, type SpiderTask, spiderTaskSchema } from "./data.js";
export { executionMatch, type QueryResult, runQuery, voteOnQueries } from "./queries.js";
export { describeSchema } from "./schema.js";
