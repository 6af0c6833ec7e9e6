export { type MlflowOptions, mlflow } from "./mlflow.js";
export { type TensorboardOptions, tensorboard } from "./tensorboard.js";
export { type WandbOptions, wandb } from "./wandb.js";
