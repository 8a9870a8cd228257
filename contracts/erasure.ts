// Erasing a person.
export const erasureEvents = [] as const;
