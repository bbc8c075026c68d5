"""Prints a cluster descriptor for ttnn's mock devices: 32 made-up Wormhole cards, wired as a grid of 4 by 8."""

import json

ROWS, COLUMNS = 4, 8
CHIPS = range(ROWS * COLUMNS)
N150_BOARD_ID = 0x18 << 36  # an id's upper bits say what kind of board it is


def cables(chip: int, neighbour: int, first_channel: int) -> list[list[dict[str, int]]]:
    channels = (first_channel, first_channel + 1)
    return [[{"chip": chip, "chan": channel}, {"chip": neighbour, "chan": channel + 4}] for channel in channels]


across = [cable for chip in CHIPS if (chip + 1) % COLUMNS for cable in cables(chip, chip + 1, 0)]
down = [cable for chip in CHIPS[:-COLUMNS] for cable in cables(chip, chip + COLUMNS, 8)]
# A card has one of its rows of cores switched off, and nothing else.
harvesting = {"noc_translation": True, "harvest_mask": 1, "dram_harvesting_mask": 0, "eth_harvesting_mask": 0,
              "pcie_harvesting_mask": 0}
print(json.dumps({
    "arch": {chip: "wormhole_b0" for chip in CHIPS},
    "chips": {chip: [chip % COLUMNS, chip // COLUMNS, 0, 0] for chip in CHIPS},
    "chip_unique_ids": {chip: chip + 1 for chip in CHIPS},
    "ethernet_connections": across + down,
    "chips_with_mmio": [{chip: chip} for chip in CHIPS],
    "harvesting": {chip: harvesting for chip in CHIPS},
    "boards": [[{"board_id": N150_BOARD_ID + chip}, {"board_type": "n150"}, {"chips": [chip]}] for chip in CHIPS],
}))
