/* global make, count, colour, HeatMap, MAP_WIDTH, LARGEST_CELL */
/* exported TensorMap */
"use strict";

/* Two axes of a tensor. Each other axis shows one slice, or all of them laid over one another. */
class TensorMap extends HeatMap {
    constructor(buffer, sides) {
        super({unstored: [], ...buffer}, sides);
        this.boxes = buffer.shape.map((length, axis) => Math.ceil(length / buffer.box_shape[axis]));
        for (const cell of this.cells.values()) {
            let left = cell.number;
            cell.place = this.boxes.reduceRight((place, boxes) => {
                const index = left % boxes;
                left = (left - index) / boxes;
                return [index, ...place];
            }, []);
        }
        const axes = buffer.shape.map((_, axis) => axis), long = axes.filter((axis) => buffer.shape[axis] > 1);
        [this.down, this.across] = (long.length > 1 ? long : axes).slice(-2);
        this.slices = axes.map(() => "all");
    }

    note() {
        const {element_type: type, shape, differing, compared, box_shape: box} = this.buffer;
        return `${type}[${shape.join(", ")}]. Values that ${this.sides.verb}: ${count(differing)} of ${count(compared)} ` +
            `compared.${box.some((length) => length > 1) ? ` A cell is ${box.join(" × ")} values.` : ""}`;
    }

    /* By row and column, the most telling of the cells that lie there, with their count. */
    layOut() {
        const rank = (cell) => [Boolean(cell.special), Boolean(cell.beyond), cell.error];
        const outranks = (a, b) => rank(a).map((part, i) => part - rank(b)[i]).find(Boolean) > 0;
        this.shown = new Map();
        for (const cell of this.cells.values()) {
            if (this.slices.some((slice, axis) => !this.isDrawn(axis) && slice !== "all" && slice !== cell.place[axis]))
                continue;
            const number = cell.place[this.down] * this.boxes[this.across] + cell.place[this.across];
            const other = this.shown.get(number);
            this.shown.set(number, {...!other || outranks(cell, other) ? cell : other, number,
                differing: cell.differing + (other?.differing || 0)});
        }
    }

    isDrawn(axis) {
        return axis === this.down || axis === this.across;
    }

    draw(canvas) {
        this.layOut();
        [this.rows, this.columns] = [this.boxes[this.down], this.boxes[this.across]];
        const [height, width] = [this.rows, this.columns]
            .map((boxes) => Math.max(1, Math.min(LARGEST_CELL, Math.floor(MAP_WIDTH / boxes))));
        const context = canvas.getContext("2d"), gap = Math.min(width, height) >= 8 ? 1 : 0;
        Object.assign(canvas, {width: this.columns * width, height: this.rows * height});
        const equal = colour("panel");
        for (let number = 0; number < this.rows * this.columns; number++) {
            const cell = this.shown.get(number);
            context.fillStyle = cell ? this.fill(cell) : equal;
            context.fillRect(number % this.columns * width, Math.floor(number / this.columns) * height,
                width - gap, height - gap);
        }
        const shown = [...this.shown.values()], special = shown.filter((cell) => cell.special);
        this.ring(context, special.length ? special : shown, width, height);
    }

    range(axis, box) {
        const length = this.buffer.box_shape[axis], end = Math.min(this.buffer.shape[axis], (box + 1) * length);
        return end - box * length > 1 ? `${box * length}:${end}` : `${box * length}`;
    }

    describe(number) {
        const cell = this.shown.get(number);
        const place = this.slices.map((slice, axis) =>
            axis === this.down ? this.range(axis, Math.floor(number / this.columns))
                : axis === this.across ? this.range(axis, number % this.columns)
                    : slice === "all" ? ":" : this.range(axis, slice)).join(", ");
        if (!cell)
            return `[${place}]: nothing was seen to ${this.sides.infinitive}`;
        const [element, a, b] = cell.values;
        return `${place === element ? "" : `[${place}]: ${this.tally(cell.differing)}. `}` +
            `Element [${element}]: ${a} ${this.sides.phrases[0]}, ${b} ${this.sides.phrases[1]}`;
    }

    firstReading() {
        const cells = [...this.shown.values()];
        const cell = cells.find((each) => each.special) || cells.find((each) => each.error === this.beyond.most) || cells[0];
        return cell ? this.describe(cell.number) : `Nothing in this slice was seen to ${this.sides.infinitive}`;
    }

    choose(axis, choice) {
        if (choice !== "down" && choice !== "across") {
            this.slices[axis] = choice === "all" ? choice : Number(choice);
            return;
        }
        const other = choice === "down" ? "across" : "down";
        if (this[other] === axis)
            this[other] = this[choice];
        this[choice] = axis;
    }

    axisControl(axis, changed) {
        const counts = new Map(), select = make("select");
        for (const cell of this.cells.values())
            counts.set(cell.place[axis], (counts.get(cell.place[axis]) || 0) + cell.differing);
        const slices = Array.from({length: this.isDrawn(axis) ? 0 : this.boxes[axis]}, (_, box) => new Option(
            `${this.range(axis, box)}${counts.has(box) ? ` (${this.tally(counts.get(box))})` : ""}`, box));
        select.append(new Option("down", "down"), new Option("across", "across"),
            ...slices.length ? [new Option("all slices", "all"), ...slices] : []);
        select.value = axis === this.down ? "down" : axis === this.across ? "across" : this.slices[axis];
        select.onchange = () => {
            this.choose(axis, select.value);
            changed(axis);
        };
        return make("label", "", `Axis ${axis}`, select);
    }

    controls(redraw) {
        const panel = make("div", "note axes");
        const fill = () => panel.replaceChildren(...this.boxes.map((_, axis) => this.axisControl(axis, (changed) => {
            redraw();
            fill();
            panel.children[changed].lastChild.focus();
        })));
        fill();
        return panel;
    }
}
