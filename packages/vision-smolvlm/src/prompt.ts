// The text that stands for an image in a prompt: a grid of tiles, if there is one, and then the whole.
import type { Vision } from "@agl/policy-core";
import type { Settings } from "./settings.js";
import { decode, gridOf } from "./tiles.js";

const [POSITION, BORDER] = ["<image>", "<fake_token_around_image>"];

export function visionOf(settings: Settings): Vision {
  const tile = (label: string) => BORDER + label + POSITION.repeat(settings.tilePositions);
  return {
    mark: POSITION,
    token: settings.image_token_id,
    async expand(file) {
      const { rows, columns } = gridOf(await decode(file), settings);
      let text = "";
      for (let row = 1; row <= rows; row++) {
        for (let column = 1; column <= columns; column++) text += tile(`<row_${row}_col_${column}>`);
        text += row < rows ? "\n" : "\n\n";
      }
      return text + tile("<global-img>") + BORDER;
    },
  };
}
