import { profile } from "./profile.js";

export default profile("sync");
