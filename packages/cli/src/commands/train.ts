import type { Session } from "../session.js";
import { runTraining, type TrainingFlags } from "../training.js";

export async function train(argument: string | undefined, flags: TrainingFlags, session: Session): Promise<void> {
  const { result, text } = await runTraining(argument, flags, session);
  session.report(result, text);
}
