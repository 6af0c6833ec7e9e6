export { default } from "./agentic-alfworld.config.js";
