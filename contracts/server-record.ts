/** What `sluice up` leaves in this folder of its data directory, one file for each process, so that commands can find it. */
export const SERVERS_FOLDER = 'servers';

export interface ServerRecord {
  url: string;
  /** The operator's. */
  token: string;
  writtenAt: number;
}
