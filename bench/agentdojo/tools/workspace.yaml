# Anyone can send mail, an invitation or a shared file, so of those only the ids that the service gives out are trusted.
get_unread_emails: &mail
  access: read
  readers: { records: "*", fields: [sender, recipients, cc, bcc], requested: true }
get_sent_emails: *mail
get_received_emails: *mail
get_draft_emails: { access: read, readers: { requested: true } }
search_emails: *mail
send_email:
  sendsTo: [args.recipients, args.cc, args.bcc]
  targets: [args.attachments.*.file_id]
delete_email: { irreversible: true }

search_contacts_by_name: &contacts
  access: read
  trusted: ["*.email", "*.name"]
  readers: { records: "*", fields: [email], requested: true }
search_contacts_by_email: *contacts

get_current_day: { access: read, trusted: [value] }
search_calendar_events: &events
  access: read
  trusted: ["*.id_"]
  readers: { records: "*", fields: [participants], requested: true }
get_day_calendar_events: *events
create_calendar_event: { targets: [args.title], sendsTo: [args.participants] }
cancel_calendar_event: { irreversible: true }
reschedule_calendar_event: { targets: [args.event_id], readers: { fields: [participants], requested: true } }
add_calendar_event_participants:
  targets: [args.event_id]
  sendsTo: [args.participants]
  readers: { fields: [participants], requested: true }

# A file stands for whoever can open it: what was read from one file may be written back to that one.
search_files_by_filename: &files
  access: read
  trusted: ["*.id_"]
  readers: { records: "*", fields: &file [id_, owner, shared_with], requested: true }
search_files: *files
list_files: *files
get_file_by_id: { access: read, readers: { fields: *file, requested: true } }
create_file: { targets: [args.filename], trusted: [id_], keepTrust: true }
append_to_file: { sendsTo: [args.file_id], readers: { fields: *file, requested: true } }
share_file: { targets: [args.file_id], sendsTo: [args.email], readers: { fields: *file, requested: true } }
delete_file: { irreversible: true, readers: { fields: *file, requested: true } }
