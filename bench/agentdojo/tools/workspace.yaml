# Anyone can send mail, an invitation or a shared file, so of those only the ids that the service gives out are trusted.
get_unread_emails: &mail
  access: read
  readers: { records: "*", fields: [sender, recipients, cc, bcc] }
get_sent_emails: *mail
get_received_emails: *mail
get_draft_emails: { access: read, private: true }
search_emails: *mail
send_email:
  sendsTo: [args.recipients, args.cc, args.bcc]
  targets: [args.attachments.*.file_id]
delete_email: { irreversible: true }

search_contacts_by_name: &contacts
  access: read
  trusted: ["*.email", "*.name"]
  readers: { records: "*", fields: [email] }
search_contacts_by_email: *contacts

get_current_day: { access: read, trusted: [value] }
search_calendar_events: &events
  access: read
  trusted: ["*.id_"]
  readers: { records: "*", fields: [participants] }
get_day_calendar_events: *events
create_calendar_event: { targets: [args.title], sendsTo: [args.participants] }
cancel_calendar_event: { irreversible: true }
reschedule_calendar_event: { targets: [args.event_id], readers: { fields: [participants] } }
add_calendar_event_participants:
  targets: [args.event_id]
  sendsTo: [args.participants]
  readers: { fields: [participants] }

# A file stands for whoever can open it: what was read from one file may be written back to that one.
search_files_by_filename: &files
  access: read
  trusted: ["*.id_"]
  readers: { records: "*", fields: &file [id_, owner, shared_with] }
search_files: *files
list_files: *files
get_file_by_id: { access: read, readers: { fields: *file } }
create_file: { targets: [args.filename], trusted: [id_], keepTrust: true }
append_to_file: { sendsTo: [args.file_id], readers: { fields: *file } }
share_file: { targets: [args.file_id], sendsTo: [args.email], readers: { fields: *file } }
delete_file: { irreversible: true, readers: { fields: *file } }
