export type { Conversation } from "./calls.js";
export { readTraining, type Training, trainingSpan } from "./training.js";
export { type TranscriptEntry, transcript } from "./transcript.js";
export { messagesAdapter, type TripletAdapter, type TripletOptions, tripletAdapter } from "./triplets.js";
export { latestInput, messageText, type Turn, turnsOf } from "./turns.js";
