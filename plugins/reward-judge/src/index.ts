export { type JudgeOptions, judge } from "./judge.js";
