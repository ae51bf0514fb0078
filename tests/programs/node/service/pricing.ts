// A comment that starts with "is" gives the name of the function on its line.
export interface Item {
	name: string;
	cents: number;
}

export function burnCpu(seed: number): number { // is burnCpu
	for (let i = 0; i < 50000; i++) {
		seed = (seed * 31 + i) % 1000003;
	}
	return seed;
}

export const applyDiscount = (item: Item): number => burnCpu(item.cents); // is applyDiscount

export class Invoice {
	total: number;

	constructor(readonly items: Item[]) { // is Invoice
		this.total = burnCpu(items.length);
	}

	addTax(): number { // is addTax
		return burnCpu(this.total);
	}
}

export async function chargeCard(invoice: Invoice): Promise<number> { // is chargeCard
	await null;
	return burnCpu(invoice.total);
}
