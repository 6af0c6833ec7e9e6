import { defineAgent } from "@agl/core";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, NoObjectGeneratedError, NoOutputGeneratedError, Output } from "ai";
import { z } from "zod";

export const bookingSchema = z.object({ city: z.string(), nights: z.number() });

/** Turns a guest's message into a booking. It reports no reward: the config's `rewards` score its output. */
export const agent = defineAgent(async ({ message }: { message: string }, { llm, signal }) => {
  const openai = createOpenAI({ baseURL: llm.baseURL, apiKey: llm.apiKey });
  try {
    const { output } = await generateText({
      model: openai(llm.model),
      output: Output.object({ schema: bookingSchema }),
      system: "Read the message. Give the city of the hotel, and the number of nights.",
      messages: [
        { role: "user", content: "I need a room in Bern for 3 nights." },
        { role: "assistant", content: '{"city": "Bern", "nights": 3}' },
        { role: "user", content: message },
      ],
      maxOutputTokens: 24,
      abortSignal: signal,
    });
    return { output };
  } catch (error) {
    // A rollout that throws is left out of training, and a malformed reply is something to learn from.
    if (NoObjectGeneratedError.isInstance(error) || NoOutputGeneratedError.isInstance(error)) return { output: null };
    throw error;
  }
});
