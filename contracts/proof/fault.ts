/** Something wrong with the evidence itself, in words for the person who is checking it. */
export class Fault extends Error {}
