import { profile } from "./profile.js";

export default profile("async");
