export { type Conversation, messagesAdapter } from "./messages.js";
export { type TripletAdapter, type TripletOptions, tripletAdapter } from "./triplets.js";
