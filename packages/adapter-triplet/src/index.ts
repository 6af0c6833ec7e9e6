export type { Conversation } from "./lightning/conversations.js";
export { messagesAdapter } from "./messages.js";
export { type TranscriptEntry, transcript } from "./transcript.js";
export { type TripletAdapter, type TripletOptions, tripletAdapter } from "./triplets.js";
export { latestInput, messageText, type Turn, turnsOf } from "./turns.js";
